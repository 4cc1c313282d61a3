import { ProblemError } from '../../../src-shared/problem';
import { machineNameSchema, machineSchema, type MachineSettings } from '../../../src-shared/settings/machines';
import { definedMachine } from '../../../src-shared/settings/project-machines';
import type { Engine } from '../../orchestrator/engine';
import type { HandlersFor, Send } from '../handler';
import { removeMachine, saveMachine } from '../machines/machine-edits';
import { entryOf, formOf } from '../machines/machine-form';

export function machineHandlers({ doctor, services: { settings } }: Engine, send: Send): HandlersFor<'machines'> {
  function saved(name: string): MachineSettings {
    const machine = definedMachine(settings.current(), name);
    if (!machine) throw new ProblemError(`There is no machine called ${name} in the settings.`);
    return machine;
  }

  return {
    'machines.form': ({ name }) => formOf(name, saved(name)),
    'machines.save': (form) => saveMachine(settings, form),
    'machines.remove': ({ name }) => removeMachine(settings, name),
    'machines.test'({ testId, machine }) {
      // A form can be tested before it has been given a name.
      const tested =
        typeof machine === 'string'
          ? { name: machine, settings: saved(machine) }
          : {
              name: machineNameSchema.safeParse(machine.name).data ?? 'unnamed',
              settings: machineSchema.parse(entryOf(machine)),
            };
      return doctor.testMachine(testId, tested, (check) => send({ type: 'machineTest', testId, check }));
    },
    'machines.stopTest': ({ testId }) => doctor.stopTest(testId),
  };
}
