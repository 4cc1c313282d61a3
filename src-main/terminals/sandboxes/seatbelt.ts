import { dirname, join } from 'node:path';
import { confinedEnvironment } from '../environment';
import type { Launcher } from '../launcher';
import { isWithin, existingPaths } from '../paths';
import { removeFolder, type TerminalFolder } from '../private-folders';
import { runProgram } from '../program';
import { launchPosix } from '../shells/local';
import type { TerminalSpec } from '../terminal';
import { allowedMounts } from './allowed';
import { lastingCaches } from './caches';
import { hiddenPaths } from './hidden-paths';
import { gitMounts, inPlace, type Mount } from './project-mounts';
import { filesWithSecrets, saveCopy } from './redacted-files';

const SANDBOX_EXEC = '/usr/bin/sandbox-exec';

/** Returns null if `sandbox-exec` accepts our profile, or else its error message. It removes `folder`. */
export async function probeSeatbelt(folder: TerminalFolder): Promise<string | null> {
  const spec = { root: folder.tmp, original: null, readable: [], network: true };
  const args = [...seatbeltArguments(spec, folder, [folder.owner], []), '/usr/bin/true'];
  const { ok, text } = await runProgram({ file: SANDBOX_EXEC, args });
  await removeFolder(folder.path);
  return ok ? null : text;
}

export function seatbeltLauncher(musterHome: string): Launcher {
  return {
    confined: true,
    mountsBorrowed: false,
    launch(request) {
      const { spec, folder, environment } = request;
      const caches = lastingCaches(musterHome, request);
      const opened = [inPlace('write', caches.folder), ...allowedMounts(spec, musterHome, environment)];
      const isClosed = (path: string): boolean => !opened.some(({ target }) => target === path);
      const redacted = filesWithSecrets(environment).filter(({ path }) => isClosed(path));
      // Seatbelt cannot put a copy in a file's place, so tools that allow it are pointed at the redacted copy.
      const copyOf = (end: string): string | undefined =>
        redacted.filter(({ path }) => path.endsWith(end)).map(({ text }) => saveCopy(folder.control, text))[0];
      const [npmrc, maven, git] = ['npmrc', 'settings.xml', '.gitconfig'].map(copyOf);
      const confined = {
        ...confinedEnvironment(environment, spec.allowed),
        ...caches.variables,
        ...(npmrc && { npm_config_userconfig: npmrc }),
        ...(maven && { MAVEN_ARGS: `${environment.MAVEN_ARGS ?? ''} --settings ${maven}`.trim() }),
        ...(git && { GIT_CONFIG_GLOBAL: git }),
        TMPDIR: folder.tmp,
      };
      const hidden = [...hiddenPaths(musterHome, environment).filter(isClosed), ...redacted.map(({ path }) => path)];
      const wrapper = [SANDBOX_EXEC, ...seatbeltArguments(spec, folder, hidden, opened)];
      return launchPosix({ ...request, environment: confined }, wrapper);
    },
  };
}

/** Builds the profile, whose last matching rule wins. Paths are parameters, so that none can be read as a rule. */
function seatbeltArguments(
  spec: Pick<TerminalSpec, 'root' | 'original' | 'readable' | 'network'>,
  folder: TerminalFolder,
  hidden: readonly string[],
  opened: readonly Mount[],
): string[] {
  const parameters: string[] = [];
  const filter = (kind: string, path: string): string => `(${kind} (param "P${parameters.push(path) - 1}"))`;
  // A rule with no filter would match everything.
  const rule = (action: string, kind: string, paths: readonly string[]): string =>
    paths.length ? `(${action} ${paths.map((path) => filter(kind, path)).join(' ')})` : '';

  const writable = [
    spec.root,
    folder.writable,
    ...opened.filter(({ access }) => access === 'write').map(({ target }) => target),
  ];
  const readable = [
    ...writable,
    folder.control,
    ...opened.map(({ target }) => target),
    ...existingPaths([...spec.readable, ...(spec.original ? [spec.original] : [])]),
  ];
  const exposed = hidden.filter((path) => readable.some((parent) => isWithin(parent, path)));
  const git = spec.original === null ? gitMounts(spec.root) : [];
  const gitPaths = (access: string): string[] =>
    git.filter((mount) => mount.access === access).map(({ target }) => target);
  // A rule, unlike a mount, can cover a hooks folder that does not exist yet.
  const futureHooks = git.length ? [join(spec.root, '.git', 'hooks')] : [];
  const profile = [
    '(version 1)',
    '(allow default)',
    '(deny file-write*)',
    '(allow file-write* (regex #"^/dev/(null|zero|tty|ttys[0-9]+|ptmx|stdout|stderr|dtracehelper|fd/[0-9]+)$"))',
    rule('deny file-read*', 'subpath', hidden),
    rule('allow file-read*', 'subpath', readable),
    rule('allow file-write*', 'subpath', writable),
    rule('deny file-read* file-write*', 'subpath', exposed),
    // Where the project holds Muster's home, the rule above has just covered the terminal's own folders.
    ...[spec.root, folder.control, folder.writable]
      .filter((path) => exposed.some((parent) => isWithin(parent, path)))
      .map((path) =>
        rule(path === folder.control ? 'allow file-read*' : 'allow file-read* file-write*', 'subpath', [path]),
      ),
    // A worktree's terminal cannot write to the user's project, even if the project lies in a writable path.
    rule('deny file-write*', 'subpath', spec.original && !isWithin(spec.original, spec.root) ? [spec.original] : []),
    rule('allow file-read-metadata', 'literal', [...new Set(readable.flatMap(ancestors))]),
    rule('deny file-write*', 'subpath', [...gitPaths('read'), ...futureHooks]),
    rule('deny file-write-unlink', 'literal', gitPaths('write')),
    '(deny network*)',
    spec.network
      ? '(allow network-bind network-inbound (local ip "*:*")) (allow network-outbound (remote ip "*:*"))'
      : '',
    spec.network ? '(allow network-outbound (literal "/private/var/run/mDNSResponder"))' : '',
    rule('allow network*', 'subpath', [...writable, ...opened.map(({ target }) => target)]),
    '(deny appleevent-send lsopen)',
    '(deny signal)',
    '(allow signal (target same-sandbox))',
  ];
  return [
    ...parameters.flatMap((path, index) => ['-D', `P${index}=${path}`]),
    '-p',
    profile.filter(Boolean).join('\n'),
  ];
}

function ancestors(path: string): string[] {
  const parent = dirname(path);
  return parent === path ? [] : [parent, ...ancestors(parent)];
}
