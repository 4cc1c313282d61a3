import { basename } from 'node:path';
import { listSome } from '../../../src-shared/text';
import { confinedEnvironment } from '../environment';
import type { ShellContext } from '../launcher';
import { isWithin } from '../paths';
import { allowedMounts } from './allowed';
import { hiddenPaths, shortPath, signInFiles } from './hidden-paths';
import { seenAt } from './project-mounts';
import { OFFLINE_ON_MACOS, REFUSED_CONNECTION, seatbeltCauses, withoutExplained } from './seatbelt/causes';

/** A command that a confined shell has run. */
export interface EndedCommand extends ShellContext {
  musterHome: string;
  mountsBorrowed: boolean;
  command: string;
  output: string;
  hasFailed: boolean;
}

const SETTINGS = 'Settings → Project → Sandbox';
const READ_AT_EACH_END = 20_000;

const READ_ONLY = /read-only file system/i;
const NOT_PERMITTED = /operation not permitted/i;
const BUSY = /resource busy|could not (write|lock|commit) config file/i;
const CROSS_DEVICE = /cross-device link|\bEXDEV\b/i;
const NO_NETWORK =
  /ENOTFOUND|EAI_AGAIN|ENETUNREACH|ECONNREFUSED|network is unreachable|(could|can)(n't| ?not) (resolve|connect)|name resolution|no such host|unknown ?host|connection refused|dns error|failed to connect/i;
const NOT_SIGNED_IN =
  /\bE40[13]\b|_40[13]\b|\b(status|code|error|HTTP\S*|got|response)\W{1,3}40[13]\b|\b40[13] (Forbidden|Client Error)|unauthori[sz]ed|ENEEDAUTH|authentication (failed|required)|Permission denied \(publickey|could not read (Username|Password)|Host key verification failed|no token found|not logged in|auth login|locate credentials|no password supplied/i;
const PORT_TAKEN = /EADDRINUSE|address already in use/i;
const NO_ENGINE = /docker\.sock|podman\.sock|connect to the Docker daemon|valid Docker environment/i;
const NOT_FOUND = /no such file|ENOENT|not found|does not exist|cannot (find|open)|No module named|missing/i;

/** Guesses from a command's output why the sandbox may have made it fail. Each cause says what the user can allow. */
export function sandboxCauses(ended: EndedCommand): string[] {
  const { output, hasFailed } = ended;
  const isLong = output.length > 2 * READ_AT_EACH_END;
  const ends = {
    ...ended,
    output: isLong ? output.slice(0, READ_AT_EACH_END) + output.slice(-READ_AT_EACH_END) : output,
  };
  const checks = hasFailed
    ? [refusedWrite, busy, crossDevice, history, offline, credentials, port, engine, missing]
    : [refusedWrite, busy];
  const ofMacos = hasFailed && isSeatbelt(ended) ? seatbeltCauses(ended.spec, ends.output) : [];
  return [...ofMacos, ...checks.flatMap((check) => check(ends) || [])];
}

function isSeatbelt({ platform, spec }: EndedCommand): boolean {
  return platform === 'darwin' && spec.backend.kind === 'local';
}

function refusedWrite(ended: EndedCommand): string | false {
  const { spec, output, mountsBorrowed } = ended;
  if (!READ_ONLY.test(output) && !(isSeatbelt(ended) && NOT_PERMITTED.test(withoutExplained(output)))) return false;
  const { root, original } = spec;
  const dir = seenAt(spec, mountsBorrowed, root);
  const rule = `The sandbox refused a write: this terminal can change only ${dir} and $TMPDIR${isSeatbelt(ended) ? ', which is not /tmp' : ''}.`;
  const cure = `The user can add a writable path in ${SETTINGS}.`;
  if (original === null)
    return `${rule} The project's git hooks and git config are read-only too. Run the command with outsideSandbox, which asks the user. ${cure}`;
  return dir === original ? `${rule} ${cure}` : `${rule} To change ${original}/PATH, write to ${root}/PATH. ${cure}`;
}

function busy({ spec, output }: EndedCommand): string | false {
  if (!BUSY.test(output)) return false;
  if (spec.original === null && /\.git\b/.test(output)) {
    return "The sandbox keeps the project's git config and hooks read-only, because they run code outside it. To change them, as setting an upstream or a remote does, run the command with outsideSandbox, which asks the user.";
  }
  return 'The sandbox mounts borrowed folders and files that hold credentials, and a mount cannot be renamed or replaced. Delete such a folder in place of renaming it.';
}

function crossDevice({ spec, output, mountsBorrowed }: EndedCommand): string | false {
  if (!mountsBorrowed || !CROSS_DEVICE.test(output)) return false;
  const rule =
    "A folder of the user's cannot be renamed in one, and no file can be hard-linked or renamed between two. `mv` and `cp` work.";
  return spec.layers
    ? `Your copy of the project, the caches and the borrowed folders are overlays. ${rule} So does a plain \`git mv\` in this shell. After \`mv DIR DIR.tmp && mv DIR.tmp DIR\`, any program can rename DIR. The user can choose plain checkouts in Settings → Project.`
    : `The sandbox lays overlays on caches and borrowed folders. ${rule}`;
}

function history({ output }: EndedCommand): string | false {
  return (
    output.includes('from promisor remote') &&
    'The repository is a partial clone, and this terminal cannot reach its remote, or sign in there, for the older files. git_read signs in as the user does. The user can get all the files with `git fetch --refetch --no-filter`.'
  );
}

function offline(ended: EndedCommand): string | false {
  const { spec, output } = ended;
  if (isSeatbelt(ended))
    return !spec.network && (NO_NETWORK.test(output) || REFUSED_CONNECTION.test(output)) && OFFLINE_ON_MACOS;
  return (
    !spec.network &&
    NO_NETWORK.test(output) &&
    "The sandbox's network is off, so only your own servers can be reached, and only packages that the user has already downloaded are there. Try the tool's offline flag. The user can turn the network on in Settings → Advanced."
  );
}

function credentials({ spec, environment, musterHome, command, output }: EndedCommand): string | false {
  const isRefused = NOT_SIGNED_IN.test(output);
  const text = `${command}\n${output}`;
  const allowed = allowedMounts(spec, musterHome, environment).map(({ target }) => target);
  const signIns = signInFiles(musterHome, environment);
  const files = [...new Set([...signIns, ...hiddenPaths(musterHome, environment)])]
    .filter((path) => !allowed.includes(path) && !isWithin(path, musterHome))
    .filter((path) => (isRefused && signIns.includes(path)) || isNamed(text, path, shortPath(path)))
    .map(shortPath);
  const kept = spec.backend.kind === 'local' ? confinedEnvironment(environment, spec.allowed) : environment;
  const dropped = Object.keys(environment).filter((name) => kept[name] !== environment[name]);
  const named = dropped.filter((name) => isNamed(text, name));
  const variables =
    named.length > 0 || !isRefused ? named : dropped.filter((name) => !/DISPLAY|XDG_|DBUS_|VSCODE_|XAUTH/.test(name));
  const hidden = [
    files.length > 0 && `the credentials in ${listSome(files)}`,
    variables.length > 0 && `the variables ${listSome(variables)}`,
  ].filter((part) => part !== false);
  return (
    hidden.length > 0 &&
    `The sandbox hides ${hidden.join(', and ')}, which may be why this failed. The user can allow a file as a readable path, or a variable by its name, in ${SETTINGS}.`
  );
}

function port({ spec, output }: EndedCommand): string | false {
  return (
    spec.network &&
    spec.original !== null &&
    PORT_TAKEN.test(output) &&
    'If no process of yours has that port, it is taken outside the sandbox, and what answers there is not your code. Use another: $PORT, where that is set.'
  );
}

function engine({ output }: EndedCommand): string | false {
  return (
    NO_ENGINE.test(output) &&
    `The sandbox hides container engines, because they can reach all of the machine. The user can add the engine's socket as a readable path in ${SETTINGS}.`
  );
}

function missing({ spec, command, output }: EndedCommand): string | false {
  const text = `${command}\n${output}`;
  const named = NOT_FOUND.test(output) ? (spec.missing ?? []).filter((path) => isNamed(text, basename(path))) : [];
  return (
    named.length > 0 &&
    `This copy lacks the user's ${listSome(named)}: an ignored file stays out if it looks like a secret or is very large. The user can list it in .worktreeinclude.`
  );
}

/** Whether the text holds one of the names whole, and not as a part of a longer one. */
function isNamed(text: string, ...names: string[]): boolean {
  return names.some((name) => new RegExp(`(?<![\\w.])${RegExp.escape(name)}(?![\\w-]|\\.\\w)`).test(text));
}
