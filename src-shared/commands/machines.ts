import { z } from 'zod';
import type { Check } from '../doctor';
import { command, id } from './command';

const line = z.string().trim();

/** A machine as the user types it. Each kind reads only its own fields, and an empty one stands for the default. */
const machineFormSchema = z.object({
  /** The machine that is being changed. Null adds one. */
  id: z.string().nullable(),
  name: line,
  kind: z.enum(['ssh', 'kubernetes']),
  maxConcurrent: line,
  host: line,
  /** Each line has one option for `ssh`, with its value. */
  args: z.string(),
  context: line,
  namespace: line,
  image: line,
  /** The pod's template, as YAML or JSON. */
  pod: z.string(),
});
export type MachineForm = z.infer<typeof machineFormSchema>;

export const BLANK_MACHINE_FORM: MachineForm = {
  id: null,
  name: '',
  kind: 'ssh',
  maxConcurrent: '',
  host: '',
  args: '',
  context: '',
  namespace: '',
  image: '',
  pod: '',
};

const named = z.object({ name: z.string() });

export const machineCommands = {
  'machines.form': command<MachineForm>()(named),
  /** Saves the machine without reaching it. After a change of name, the projects that use it have the new one. */
  'machines.save': command()(machineFormSchema),
  /** Also takes the machine out of the projects that use it. */
  'machines.remove': command()(named),
  /** Runs the doctor's check on a saved machine or on a form, and pushes `machineTest` at each step. */
  'machines.test': command<Check>()(z.object({ testId: id, machine: z.union([z.string(), machineFormSchema]) })),
  /** That test then ends as not tried, once nothing of it is left. */
  'machines.stopTest': command()(z.object({ testId: id })),
};
