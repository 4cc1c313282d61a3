/*
 * Reads a Seatbelt profile, and answers as the kernel would: the last rule that matches wins. It knows only the words
 * that the profiles of Codex, Gemini CLI and Anthropic's sandbox-runtime use, and throws on any other, as sandbox-exec
 * does on a word that it lacks. Node runs this file as it is, so it imports nothing.
 */

/** `mach-register` is in Apple's system.sb, which Gemini CLI's profile imports. */
const OPERATIONS = new Set(
  `default process-exec process-fork process-info* signal mach-priv-task-port mach-lookup mach-register sysctl-read
  sysctl-write user-preference-read iokit-open iokit-get-properties ipc-posix-sem ipc-posix-shm ipc-posix-shm*
  ipc-posix-shm-read* system-socket system-fcntl pseudo-tty distributed-notification-post file-read* file-read-data
  file-read-metadata file-write* file-write-data file-write-unlink file-ioctl file-map-executable network*
  network-bind network-inbound network-outbound`.split(/\s+/),
);
const EXACT = new Set(
  `literal path global-name local-name sysctl-name iokit-registry-entry-class iokit-user-client-class socket-domain
  fcntl-command`.split(/\s+/),
);
const PREFIX = new Set([
  'global-name-prefix',
  'xpc-service-name-prefix',
  'sysctl-name-prefix',
  'ipc-posix-name-prefix',
]);
const TRAITS = new Set(['target', 'extension', 'vnode-type', 'socket-protocol']);

type Form = string | Form[];
/** `name` is a path, a service, a sysctl or `host:port`. `traits` holds such facts as `same-sandbox`. */
type Filter = (name: string, traits: readonly string[]) => boolean;

export interface Profile {
  allows(operation: string, name?: string, ...traits: string[]): boolean;
  /** The values of the profile's parameters. */
  paths: string[];
  /** The program and its arguments. */
  command: string[];
}

/** Takes the arguments of `sandbox-exec`. */
export function readProfile(args: readonly string[]): Profile {
  const parameters = new Map<string, string>();
  const rest = [...args];
  let text = '';
  while (rest[0] === '-D' || rest[0] === '-p') {
    const [flag, value = ''] = rest.splice(0, 2);
    if (flag === '-p') text = value;
    else parameters.set(value.slice(0, value.indexOf('=')), value.slice(value.indexOf('=') + 1));
  }
  const rules = parse(text).flatMap(([action, ...parts]) => {
    if (action === 'version' || action === 'import') return [];
    if (action !== 'allow' && action !== 'deny') throw new Error(`unbound variable: ${String(action)}`);
    const operations = parts.filter((part) => typeof part === 'string');
    for (const word of operations) if (!OPERATIONS.has(word)) throw new Error(`unbound variable: ${word}`);
    const forms = parts.filter((part) => typeof part !== 'string').filter(([kind]) => kind !== 'with');
    return [{ isAllowed: action === 'allow', operations, filters: forms.map((form) => filterOf(form, parameters)) }];
  });
  const allows: Profile['allows'] = (operation, name = '', ...traits) => {
    const covers = (word: string) =>
      word === operation || (word.endsWith('*') && operation.startsWith(word.slice(0, -1)));
    const found = rules.findLast(
      ({ operations, filters }) =>
        operations.some(covers) && (filters.length === 0 || filters.some((matches) => matches(name, traits))),
    );
    return (found ?? rules.findLast(({ operations }) => operations.includes('default')))?.isAllowed ?? false;
  };
  return { allows, paths: [...parameters.values()], command: rest };
}

function parse(text: string): Form[][] {
  const open: Form[][] = [[]];
  for (const [token] of text.matchAll(/;.*|#?"(?:[^"\\]|\\.)*"|[()]|[^\s()]+/g)) {
    if (token === '(') open.push([]);
    else if (token === ')') open.at(-2)?.push(open.at(-1)!);
    else if (!token.startsWith(';')) open.at(-1)!.push(token.replace(/^#?"(.*)"$/s, '$1'));
    if (token === ')') open.pop();
  }
  if (open.length !== 1) throw new Error('unbalanced parentheses');
  return open[0]!.map((form) => (typeof form === 'string' ? [form] : form));
}

function filterOf([head, ...parts]: Form[], parameters: ReadonlyMap<string, string>): Filter {
  const kind = String(head);
  if (kind === 'require-all') {
    const filters = parts.map((part) => filterOf([part].flat(), parameters));
    return (name, traits) => filters.every((matches) => matches(name, traits));
  }
  const valueOf = (form: Form): string => {
    if (typeof form === 'string') return form;
    const value = form[0] === 'string-append' ? form.slice(1).map(valueOf).join('') : parameters.get(String(form[1]));
    if (value === undefined) throw new Error(`no parameter ${String(form[1])}`);
    return value;
  };
  const values = parts.map(valueOf);
  const [value = '', address = ''] = values;
  if (EXACT.has(kind)) return (name) => values.includes(name);
  if (PREFIX.has(kind)) return (name) => name.startsWith(value);
  if (TRAITS.has(kind)) return (_, traits) => traits.includes(value);
  if (kind === 'subpath') return (name) => `${name}/`.startsWith(value.replace(/\/?$/, '/'));
  if (kind === 'regex' || kind === 'sysctl-name-regex') return (name) => new RegExp(value).test(name);
  if ((kind === 'local' || kind === 'remote') && value === 'ip' && /^(\*|localhost):(\*|[1-9]\d*)$/.test(address))
    return (name) => new RegExp(`^${address.replaceAll('*', '[^/]+')}$`).test(name);
  throw new Error(`unbound variable: ${kind}`);
}
