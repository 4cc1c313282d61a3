import { LineCounter, parseDocument, stringify } from 'yaml';
import { BLANK_MACHINE_FORM, type MachineForm } from '../../../src-shared/commands/machines';
import { messageOf, ProblemError } from '../../../src-shared/problem';
import { machineSchema, type MachineSettings } from '../../../src-shared/settings/machines';
import { isObject, type Json } from '../../storage/json-file';

const SHORT_OPTION = /^-[A-Za-z]$/;
const OPTION_WITH_VALUE = /^(-[A-Za-z])\s+(.+)$/;

const CURES: Record<string, string> = {
  host: 'Enter the host as ssh takes it, such as box or me@box.example. Options go in their own box.',
  image: "Enter an image that has a shell and the project's tools, such as node:22.",
  maxConcurrent: 'Enter a whole number of 1 or more for “Subagents at once”, or leave it empty.',
};

export function formOf(name: string, machine: MachineSettings): MachineForm {
  const { kind, maxConcurrent } = machine;
  const common = { ...BLANK_MACHINE_FORM, id: name, name, kind, maxConcurrent: String(maxConcurrent) };
  if (machine.kind === 'ssh') return { ...common, host: machine.host, args: linesOf(machine.args) };
  const { context, namespace, image, pod } = machine;
  return { ...common, context: context ?? '', namespace, image, pod: Object.keys(pod).length ? stringify(pod) : '' };
}

/** Returns the entry for `settings.json`, which leaves out the empty fields. Throws with the cure if one is wrong. */
export function entryOf(form: MachineForm): Json {
  const { kind, host, context, namespace, image } = form;
  const own =
    kind === 'ssh'
      ? { host, args: argumentsIn(form.args) }
      : { context: context || undefined, namespace: namespace || undefined, image, pod: templateIn(form.pod) };
  const entry = { kind, ...own, maxConcurrent: form.maxConcurrent ? Number(form.maxConcurrent) : undefined };
  const issue = machineSchema.safeParse(entry).error?.issues[0];
  if (issue) throw new ProblemError(CURES[String(issue.path[0])] ?? `${issue.path.join('.')}: ${issue.message}`);
  return entry;
}

/** Puts each option on one line with its value, as people write it. */
function linesOf(args: readonly string[]): string {
  const isValue = (arg: string, at: number): boolean => !arg.startsWith('-') && SHORT_OPTION.test(args[at - 1] ?? '');
  return args.map((arg, at) => (at === 0 ? arg : `${isValue(arg, at) ? ' ' : '\n'}${arg}`)).join('');
}

function argumentsIn(text: string): string[] | undefined {
  const lines = text.split('\n').map((line) => line.trim());
  const args = lines.filter(Boolean).flatMap((line) => OPTION_WITH_VALUE.exec(line)?.slice(1) ?? line);
  return args.length > 0 ? args : undefined;
}

/** JSON is also YAML, so one parser reads both. */
function templateIn(text: string): Json | undefined {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false });
  const [fault] = document.errors;
  if (fault) {
    const { line, col } = lineCounter.linePos(fault.pos[0]);
    const cause = fault.code === 'MULTIPLE_DOCS' ? 'A second document begins there' : fault.message;
    throw new ProblemError(`The pod template is not valid YAML or JSON at line ${line}, column ${col}. ${cause}.`);
  }
  let template: unknown;
  try {
    template = JSON.parse(JSON.stringify(document.toJS()));
  } catch (error) {
    throw new ProblemError(`The pod template cannot be read. ${messageOf(error).split('\n')[0]}.`);
  }
  if (template === null) return undefined;
  if (!isObject(template))
    throw new ProblemError('The pod template must be made of keys and values, such as “resources: …”.');
  return template;
}
