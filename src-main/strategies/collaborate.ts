import { PHASES } from '../../src-shared/log/phases';
import { type Deliberation, play } from './deliberation';
import perspective from './prompts/perspective.md?raw';
import research from './prompts/research.md?raw';

export async function collaborate(deliberation: Deliberation): Promise<null> {
  await play(deliberation, ['researcher'], { phase: PHASES.research, instruction: research });
  await play(deliberation, ['analyst', 'visionary'], { phase: PHASES.perspectives, instruction: perspective });
  return null;
}
