import { isWithin, lineage } from '../../paths';
import system from './system.sb?raw';

/** What a terminal may do at a path and below it. The path holds no links, and need not exist. */
export interface PathRule {
  path: string;
  /** `connect` is `read`, with leave to use the sockets there. `write` includes both. With `replace`, the path itself can be removed. */
  access: 'none' | 'read' | 'connect' | 'write' | 'replace';
  /** Makes the rule hold for the names in the same folder that start with the path's own. */
  isPrefix?: boolean;
}

export interface Confinement {
  /** The rule with the deepest path holds, and among rules for one path the last. */
  rules: readonly PathRule[];
  network: boolean;
  /** The one port on loopback that can be reached while the network is off. */
  ownPort: number | null;
}

const SOCKETS = 'network-bind network-inbound network-outbound';
const OPERATIONS: Record<PathRule['access'], string[]> = {
  none: [`deny file-read* file-write* ${SOCKETS}`],
  read: ['allow file-read*', `deny file-write* ${SOCKETS}`],
  connect: [`allow file-read* ${SOCKETS}`, 'deny file-write*'],
  write: [`allow file-read* file-write* ${SOCKETS}`],
  replace: ['allow file-read* file-write*'],
};

/** Apple's TLS asks the security server. The keychains' files, which a client opens by itself, stay unreadable. */
const ONLINE = `(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup
  (global-name "com.apple.dnssd.service") (global-name "com.apple.networkd")
  (global-name "com.apple.ocspd") (global-name "com.apple.SecurityServer"))`;

/** Seatbelt cannot tell a run's servers from the user's, so all of loopback would open their databases and proxies. */
function offline(ownPort: number | null): string[] {
  return [
    '(allow network-bind (local ip "*:*"))',
    '(allow network-inbound (local ip "localhost:*"))',
    ...(ownPort ? [`(allow network-outbound (remote ip "localhost:${ownPort}"))`] : []),
  ];
}

/** Returns the arguments of `sandbox-exec`. Paths are parameters, so that none can be read as a rule. */
export function profileArguments({ rules, network, ownPort }: Confinement): string[] {
  const parameters: string[] = [];
  const statement = (action: string, filter: 'subpath' | 'literal' | 'regex', path: string): string => {
    if (!parameters.includes(path)) parameters.push(path);
    return `(${action} (${filter} (param "P${parameters.indexOf(path)}")))`;
  };
  const ordered = [...new Map(rules.map((rule) => [rule.path, rule])).values()].sort(
    (a, b) => a.path.length - b.path.length,
  );
  const accessAt = (path: string): string | undefined => ordered.findLast((rule) => isWithin(rule.path, path))?.access;
  const waysTo = (ends: readonly PathRule[]): string[] => [...new Set(ends.flatMap(({ path }) => lineage(path)))];

  // Programs list the folders above their own, to find its path or a settings file.
  const listed = waysTo(ordered.filter(({ access }) => access !== 'none')).filter((path) => accessAt(path) === 'none');
  // Rules go by path, so a folder that was renamed would take its files out of them, and a link could take its place.
  const pinned = waysTo(ordered).filter((path) => accessAt(path) === 'write');
  const profile = [
    system.replaceAll(/^ *;.*\n/gm, ''),
    ...(network ? [ONLINE] : offline(ownPort)),
    // The last rule that matches wins.
    ...ordered.flatMap(({ access, path, isPrefix }) =>
      OPERATIONS[access].map((action) =>
        isPrefix ? statement(action, 'regex', startingWith(path)) : statement(action, 'subpath', path),
      ),
    ),
    ...listed.map((path) => statement('allow file-read*', 'literal', path)),
    ...pinned.map((path) => statement('deny file-write-unlink', 'literal', path)),
  ];
  return [...parameters.flatMap((path, index) => ['-D', `P${index}=${path}`]), '-p', profile.join('\n')];
}

/** `RegExp.escape` would write some characters as codes, which Seatbelt does not read. */
function startingWith(path: string): string {
  return `^${path.replaceAll(/[\\^$.*+?()[\]{}|]/g, String.raw`\$&`)}[^/]*$`;
}
