import { homedir, tmpdir } from 'node:os';
import { delimiter } from 'node:path';
import type { LaunchRequest } from '../launcher';
import { installedPaths } from '../outside/installed';
import { isFolder, isWithin, existingPath, existingPaths, placeOf, searchPath } from '../paths';
import { daemonRegistries } from '../toolchains';
import { allowedMounts } from './allowed';
import { hiddenPaths } from './hidden-paths';
import { relayedResolverSettings, RESOLVER_FILE } from './pasta';
import { inPlace, type Mount } from './project-mounts';
import { filesWithSecrets, saveCopy } from './redacted-files';

/** Name lookup and programs need these paths, which some systems keep in /run, beside the hidden sockets. */
const KEPT = [RESOLVER_FILE, '/run/current-system', '/run/opengl-driver'];

/** The arguments of bubblewrap that put something at `target`. */
interface Layer {
  target: string;
  args: string[];
  /** Whether the layer shows this machine's own files at `target`. */
  showsHost?: boolean;
  /** Whether the layer is an empty folder, which is made read-only once the mount points in it exist. */
  empty?: boolean;
}

export interface Contents {
  /** The overlays that go over the user's folders. */
  covered: readonly Mount[];
  project: readonly Mount[];
  /** The mounts that show an outside agent its own state. */
  state: readonly Mount[];
  /** The folders that stand in for the user's caches where there is no overlay. */
  caches: readonly string[];
  /** Whether the sandbox reaches the network through pasta. */
  isRelayed: boolean;
}

/** Returns bubblewrap's arguments for the whole file system of a sandbox, the PATH that works in it, and what it shows. */
export function sandboxFileSystem(
  { spec, folder, environment, program }: LaunchRequest,
  musterHome: string,
  { covered, project, state, caches, isRelayed }: Contents,
): { args: string[]; path: string; shows: (path: string) => boolean } {
  const temporary = existingPaths(['/tmp', '/var/tmp']);
  const runtime = existingPaths(['/run', '/var/run', tmpdir(), environment.XDG_RUNTIME_DIR ?? '/run']).filter(
    (path) => !temporary.some((parent) => isWithin(parent, path)),
  );
  const replaced = [...temporary, ...runtime];
  const isReplaced = (path: string): boolean => replaced.some((parent) => parent !== path && isWithin(parent, path));
  const isCovered = (path: string): boolean => covered.some(({ target }) => isWithin(target, path));
  const isProject = (path: string): boolean => project.some(({ target }) => isWithin(target, path));
  // Version managers such as fnm put links on the PATH that lie in the folders which the sandbox replaces.
  const programs = searchPath(environment.PATH).map((path) => (isReplaced(path) && existingPath(path)) || path);
  const toolchains = existingPaths([homedir(), ...programs.filter(isReplaced)]).filter(
    (path) => isReplaced(path) && !isProject(path) && !isCovered(path),
  );
  const resolver = isRelayed ? relayedResolverSettings() : null;
  const kept = KEPT.flatMap((path): Mount[] => {
    const source = existingPath(path);
    const target = isReplaced(path) ? path : source;
    if (path === RESOLVER_FILE && resolver && target)
      return [{ access: 'read', source: saveCopy(folder.control, resolver), target }];
    return source && target && target !== RESOLVER_FILE ? [{ access: 'read', source, target }] : [];
  });

  const allowed = allowedMounts(spec, musterHome, environment);
  // No overlay goes inside a path that the user has made writable, and a readable path keeps the overlay that it has.
  const isTheirs = (path: string): boolean =>
    allowed.some(({ access, target }) => access === 'write' && isWithin(target, path));
  const secrets = new Map<string, string | null>([
    ...filesWithSecrets(environment).map(({ path, text }) => [path, text] as const),
    ...hiddenPaths(musterHome, environment, spec.original ?? spec.root).map((path) => [path, null] as const),
  ]);
  const isSecret = (path: string): boolean => [...secrets.keys()].some((secret) => isWithin(secret, path));
  const opened = allowed.filter(
    ({ access, target }) => access === 'write' || !isCovered(target) || !isFolder(target) || isSecret(target),
  );
  const isState = (path: string): boolean => state.some(({ target }) => isWithin(target, path));
  const closed = [...replaced, ...secrets.keys(), ...existingPaths([homedir()])];
  const mayShow = (dir: string): boolean => !closed.some((path) => isWithin(dir, path));
  const installed = (program?.whenMissing ? installedPaths(program, programs, mayShow) : []).filter(
    (path) => (isSecret(path) || (isReplaced(path) && !isCovered(path))) && !isProject(path) && !isState(path),
  );
  const own = [inPlace('read', folder.control), inPlace('write', folder.writable)];
  const layers: Layer[] = [
    bind(inPlace('read', '/')),
    { target: '/dev', args: ['--dev', '/dev'] },
    { target: '/proc', args: ['--proc', '/proc'] },
    ...runtime.map(emptyFolder),
    ...temporary.map((target) => bind({ access: 'write', source: folder.tmp, target })),
    ...[...[...toolchains, ...installed].map((path) => inPlace('read', path)), ...kept].map(bind),
    ...covered.filter(({ target }) => !isTheirs(target)).map((overlay) => ({ ...bind(overlay), showsHost: true })),
    ...daemonRegistries(environment)
      .filter((path) => covered.some(({ access, target }) => access === 'write' && isWithin(target, path)))
      .map((target) => ({ target, args: ['--tmpfs', target] })),
    ...[...opened, ...project, ...own, ...caches.map((path) => inPlace('write', path))].map(bind),
    ...state.map((mount) => ({ ...bind(mount), showsHost: true })),
  ];
  const home = existingPath(musterHome);
  const signIns = program?.state?.signIns?.map(placeOf) ?? [];
  for (const [path, text] of [...secrets].sort(([a], [b]) => a.length - b.length)) {
    // Allowing a folder does not show the credentials inside it. Each credential must be allowed by its own path.
    if ([...allowed, ...state].some(({ target }) => target === path) || signIns.includes(path)) continue;
    // Muster's home is covered wherever it is, so that a write beside the worktree fails rather than vanishes.
    if (path !== home && !topLayerAt(layers, path)?.showsHost) continue;
    if (isFolder(path)) layers.push(emptyFolder(path));
    else layers.push(bind({ access: 'read', source: saveCopy(folder.control, text ?? blankFor(path)), target: path }));
  }

  const ordered = [...new Map(layers.map((layer) => [layer.target, layer])).values()].sort(outerFirst);
  const sealed = ordered.filter(({ empty }) => empty).flatMap(({ target }) => ['--remount-ro', target]);
  return {
    args: [...ordered.flatMap(({ args }) => args), ...sealed],
    path: programs.join(delimiter),
    shows: (path) => isProject(path) || topLayerAt(ordered, path)?.showsHost === true,
  };
}

/** Returns the emptiest text that a program still accepts as a file of this kind. */
function blankFor(path: string): string {
  if (path.endsWith('settings-security.xml')) return '<settingsSecurity/>';
  return path.endsWith('.json') ? '{}' : '';
}

function bind({ access, source, target }: Mount): Layer {
  return { target, args: [access === 'write' ? '--bind' : '--ro-bind', source, target], showsHost: source === target };
}

function emptyFolder(target: string): Layer {
  return { target, args: ['--tmpfs', target], empty: true };
}

function outerFirst(a: Layer, b: Layer): number {
  return a.target.length - b.target.length;
}

function topLayerAt(layers: readonly Layer[], path: string): Layer | undefined {
  return layers
    .filter(({ target }) => isWithin(target, path))
    .sort(outerFirst)
    .at(-1);
}
