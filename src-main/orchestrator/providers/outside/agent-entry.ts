import type { AgentForm } from '../../../../src-shared/commands/outside';
import { ProblemError } from '../../../../src-shared/problem';
import { sandboxPathSchema, variableNameSchema } from '../../../../src-shared/settings/settings';
import type { Json } from '../../../storage/json-file';

function linesOf(text: string): string[] | undefined {
  const lines = text.split('\n').flatMap((line) => line.trim() || []);
  return lines.length > 0 ? lines : undefined;
}

/** A fault names the line by its number, because the line may be a secret that was pasted without its name. */
function variableOf(line: string, index: number): [string, string] {
  const [name = '', ...value] = line.split('=');
  if (value.length > 0 && variableNameSchema.safeParse(name.trim()).success)
    return [name.trim(), value.join('=').trim()];
  throw new ProblemError(`Write variable ${index + 1} as NAME=VALUE, with only letters, digits and _ in the name.`);
}

function folderOf(path: string): string {
  if (sandboxPathSchema.safeParse(path).success) return path;
  throw new ProblemError(`"${path}" cannot be a state folder. Enter a whole path, or one that starts with ~/.`);
}

/** Makes the entry for settings.json. `old` is the file's own entry, so that fields which the form lacks are kept. */
export function agentEntryOf(form: AgentForm, old: Json): Json {
  if (!form.command) throw new ProblemError('Enter the command that starts the agent.');
  if (!/^([1-9]\d{0,5})?$/.test(form.maxConcurrent))
    throw new ProblemError('Enter a whole number of 1 or more for "Most at once", or leave it empty.');
  const variables = linesOf(form.env)?.map(variableOf);
  const entry: Json = {
    ...old,
    kind: 'acp',
    // Windows puts quotes around a path that is copied.
    command: form.command.replace(/^"(.+)"$/, '$1'),
    args: linesOf(form.args),
    env: variables && Object.fromEntries(variables),
    stateDirs: linesOf(form.stateDirs)?.map(folderOf),
    maxConcurrent: Number(form.maxConcurrent) || undefined,
  };
  return Object.fromEntries(Object.entries(entry).filter(([, value]) => value !== undefined));
}
