import { type Check, kindOf, subjectOf } from '../../../src-shared/doctor';
import type { MachineSettings } from '../../../src-shared/settings/machines';
import type { Settings } from '../../../src-shared/settings/settings';
import { withoutWords } from './redact';
import { inEachText } from './report';

/** The forms in which ssh and a cluster name hosts that only their own configuration knows. The first group is kept. */
const HOST_FORMS = [
  /(\b(?:https?|wss?):\/\/)[^\s/"'<>`]*[^\s/"'<>`.,;:)]/g,
  /()(?<![\w.-])[\w.-]+@[\w.-]*\w/g,
  /()\b\d{1,3}(?:\.\d{1,3}){3}\b/g,
  /()(?<![\w:])(?=[\da-f:]*::|(?:[\da-f]+:){7})[\da-f:]{3,}(?![\w:])/gi,
  /()(?<!\S)[^\s<`]+(?= port \d)/g,
  /(\b(?:resolve hostname|host key (?:is known )?for|ENOTFOUND|EAI_AGAIN) )[^\s<]*[^\s<.,;:]/gi,
  /(\b(?:[Uu]ser|[Nn]ode) ")[^"]+/g,
];

/** Hides what tells whose machines these are. A machine is often named after its host, so each gets a number. */
export function withoutMachineNames(checks: readonly Check[], { machines }: Pick<Settings, 'machines'>): Check[] {
  const names = checks.filter(({ name }) => kindOf(name) === 'machine').map(({ name }) => subjectOf(name));
  if (names.length === 0) return [...checks];
  const numbered = (name: string): string => `<machine-${names.indexOf(name) + 1}>`;
  const shownAs = new Map([
    ...Object.values(machines).flatMap(privateWords),
    ...names.map((name): Hidden => [name, numbered(name)]),
  ]);
  const hide = (text: string): string =>
    withoutWords(
      HOST_FORMS.reduce((rest, form) => rest.replaceAll(form, '$1<host>'), text),
      shownAs,
    );
  return checks.map((check) => {
    // The project's verify command may have run on a machine.
    if (check.name === 'project') return inEachText(check, hide);
    if (kindOf(check.name) !== 'machine') return check;
    return { ...inEachText(check, hide), name: `machine:${numbered(subjectOf(check.name))}` };
  });
}

type Hidden = [word: string, shown: string];

function privateWords(machine: MachineSettings): Hidden[] {
  if (machine.kind === 'ssh') {
    const [host = '', user = ''] = machine.host.replace('ssh://', '').split('@').toReversed();
    const values = machine.args.filter((arg) => !/^(-\w|\d+)$/.test(arg));
    return [...values.map((value): Hidden => [value, '<option>']), [user, '<user>'], [host, '<host>']];
  }
  const { context, namespace, image } = machine;
  // An image with no slash is one of Docker's public ones.
  const parts = image.includes('/') ? [image, image.replace(/(:[^/]*|@.*)$/, ''), ...image.split('/', 1)] : [];
  return [
    [context ?? '', '<context>'],
    [namespace === 'default' ? '' : namespace, '<namespace>'],
    ...parts.map((part): Hidden => [part, '<image>']),
  ];
}
