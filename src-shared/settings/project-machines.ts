import { plural } from '../text';
import { LOCAL, type MachineSettings } from './machines';
import { type ProjectSettings, projectSettings, type Settings } from './settings';

/** How many subagents may work at once on one machine. */
export interface Places {
  machine: string;
  count: number;
  /** This is set for this computer where a project does not list it, as subagents that only read still work here. */
  onlyReading?: boolean;
}

export function definedMachine({ machines }: Settings, name: string): MachineSettings | undefined {
  return Object.hasOwn(machines, name) ? machines[name] : undefined;
}

/** Returns the other machines that a project's code may be sent to, whether they are defined or not. */
export function machinesNamedBy({ machines, landing }: ProjectSettings): string[] {
  return [...new Set([...machines, landing.verifyOn ?? LOCAL])].filter((name) => name !== LOCAL);
}

export function projectsUsing({ projects }: Settings, name: string): string[] {
  return Object.entries(projects).flatMap(([path, own]) => (machinesNamedBy(own).includes(name) ? [path] : []));
}

/** Returns a project's places in the order in which they are filled. A machine that is not defined has none. */
export function placesOf(settings: Settings, project: string): Places[] {
  const names = [...new Set(projectSettings(settings, project).machines)];
  const here = { machine: LOCAL, count: settings.delegation.maxConcurrent };
  const listed = names.flatMap((machine): Places[] => {
    const count = machine === LOCAL ? here.count : definedMachine(settings, machine)?.maxConcurrent;
    return count === undefined ? [] : [{ machine, count }];
  });
  return names.includes(LOCAL) ? listed : [...listed, { ...here, onlyReading: true }];
}

/** Words the cap, as in "at most 5 subagents work at once on this computer, and 8 on box". */
export function describePlaces([first, ...others]: readonly Places[]): string {
  const count = first?.count ?? 0;
  const cap = `at most ${plural(count, 'subagent')} ${count === 1 ? 'works' : 'work'} at once`;
  if (!first || (others.length === 0 && !first.onlyReading)) return cap;
  const where = ({ machine, onlyReading }: Places): string =>
    `on ${machine === LOCAL ? 'this computer' : machine}${onlyReading ? ' for tasks that only read' : ''}`;
  const rest = others.map((each, at) => `${at === others.length - 1 ? 'and ' : ''}${each.count} ${where(each)}`);
  return [`${cap} ${where(first)}`, ...rest].join(', ');
}
