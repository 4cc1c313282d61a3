/** The parts of the strategies, as `run.role.phase` names them. */
export const PHASES = {
  research: 'Research',
  perspectives: 'Perspectives',
  split: 'Split',
  analysis: 'Analysis',
  round: 'Round',
  choice: 'Choosing',
  council: 'Council',
  answer: 'Answer',
} as const;

export const SPECIALISTS = ['researcher', 'analyst', 'visionary'];
