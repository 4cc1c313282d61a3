import { posix } from 'node:path';
import { parseJson } from '../../common/parse-json';

/** The versions that a lock file holds of each package. */
type Locked = Map<string, Set<string>>;

const TOML = /^name = "(.+)"\r?\nversion = "(.+)"(?:\r?\nsource = .*git.*(#\w+))?/gm;
/** Each pattern captures a name, then the parts of its version. `go.sum` needs none: `go.mod` has the versions. */
const PATTERNS: Record<string, RegExp> = {
  'Cargo.lock': TOML,
  'uv.lock': TOML,
  'poetry.lock': TOML,
  'yarn.lock': /^"?(@?[^@\s"]+)@.*:\r?\n +version:? "?([^"\s]+)/gm,
  'pnpm-lock.yaml': /^ {2}'?\/?((?:@[^/\s]+\/)?[^@/\s']+)[@/](\d[^:('_\s]*)/gm,
  'bun.lock': /^ +"[^"]+": \["(@?[^@"]+)@([^"]+)"/gm,
  'Gemfile.lock': /^ {4}(\S+) \((.+)\)/gm,
};

/** The lock files of npm, Pipenv and Composer all have an object with a `version` for each package. */
function* inJson(value: unknown, key: string): Generator<[string, string]> {
  if (typeof value !== 'object' || value === null) return;
  const { name, version, ref, resolved, source }: Record<string, unknown> = { ...value };
  const { reference }: Record<string, unknown> = typeof source === 'object' ? { ...source } : {};
  const commit = ref ?? reference ?? (typeof resolved === 'string' ? /#(\w+)$/.exec(resolved)?.[1] : undefined);
  const parts = [version, commit].filter((part) => typeof part === 'string');
  if (key && parts.length > 0)
    yield [typeof name === 'string' ? name : key.replace(/.*node_modules\//, ''), parts.join('#')];
  for (const [inner, each] of Object.entries(value)) yield* inJson(each, inner);
}

function lockedIn(path: string, text: string): Locked {
  const pattern = PATTERNS[posix.basename(path)];
  const pairs = pattern
    ? text.matchAll(pattern).map(([, name = '', ...parts]) => [name, parts.join('')] as const)
    : inJson(parseJson(text), '');
  const locked: Locked = new Map();
  for (const [name, version] of pairs) locked.set(name, (locked.get(name) ?? new Set<string>()).add(version));
  return locked;
}

/** Returns the packages that one side added to a lock file or changed the version of, where `result` lacks that. */
export function lostVersions(path: string, base: string, side: string, result: string): string[] {
  const [before, after] = [lockedIn(path, base), lockedIn(path, result)];
  const none = new Set<string>();
  return [...lockedIn(path, side)].flatMap(([name, wanted]) => {
    const [had, has] = [before.get(name) ?? none, after.get(name) ?? none];
    return wanted.difference(had).isSubsetOf(has) && had.difference(wanted).isDisjointFrom(has) ? [] : name;
  });
}
