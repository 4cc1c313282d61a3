import type { MachineForm } from '../../../src-shared/commands/machines';
import { ProblemError } from '../../../src-shared/problem';
import { LOCAL, machineNameSchema } from '../../../src-shared/settings/machines';
import { definedMachine } from '../../../src-shared/settings/project-machines';
import type { SettingsFile } from '../../storage/settings-file';
import { entryOf } from './machine-form';

/** The writes are in an order in which no project ever names a machine that is not defined. */
export function saveMachine(settings: SettingsFile, form: MachineForm): void {
  const { id, name } = form;
  if (!machineNameSchema.safeParse(name).success)
    throw new ProblemError('Enter a name of letters, digits, dots, dashes and underscores, such as box.');
  if (name === LOCAL) throw new ProblemError(`“${LOCAL}” stands for this computer. Choose another name.`);
  if (name !== id && definedMachine(settings.require(), name))
    throw new ProblemError(`There is already a machine called ${name}. Choose another name.`);
  settings.set(['machines', name], entryOf(form));
  if (id !== null && id !== name) replaceMachine(settings, id, name);
}

export function removeMachine(settings: SettingsFile, name: string): void {
  replaceMachine(settings, name, undefined);
}

function replaceMachine(settings: SettingsFile, old: string, next: string | undefined): void {
  if (!definedMachine(settings.require(), old)) return;
  for (const [path, { machines, landing }] of Object.entries(settings.require().projects)) {
    if (landing.verifyOn === old) settings.set(['projects', path, 'landing', 'verifyOn'], next);
    if (!machines.includes(old)) continue;
    const names = [...new Set(machines.flatMap((name) => (name === old ? (next ?? []) : name)))];
    // With no list, a project works on this computer.
    settings.set(['projects', path, 'machines'], names.length > 0 ? names : undefined);
  }
  settings.set(['machines', old], undefined);
}
