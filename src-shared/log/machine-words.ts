import type { Run } from './runs';

/** The log names no machine for what was done on this computer. */
export function machineTitle(machine: string | undefined): string {
  return machine ?? 'this computer';
}

/** Returns the words to add to a sentence about something that was done on another machine, or else none. */
export function onMachine(machine: string | undefined): string {
  return machine === undefined ? '' : ` on ${machine}`;
}

/** Names each machine that a run has worked on, as in "box, then this computer". A run that never began has none. */
export function whereRunWorked({ spans }: Pick<Run, 'spans'>): string {
  return spans
    .filter(({ machine }, at) => at === 0 || machine !== spans[at - 1]?.machine)
    .map(({ machine }) => machineTitle(machine))
    .join(', then ');
}
