import { closeSync, existsSync, openSync, readFileSync, readSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import { ProblemError } from '../../../src-shared/problem';
import { windowsProgram } from '../../common/windows-programs';
import type { LaunchRequest, ShellContext } from '../launcher';
import { existingPath, existingPaths, findCommand, findProgram, lineage, searchPath } from '../paths';
import type { Program, SpawnedProgram } from '../program';

const SCRIPT = /\.([cm]?[jt]s|py|sh|rb|jar)$/;
/** The last line of a script that npm or pnpm writes for a command names the real program, relative to the script. */
const SHIM_TARGET = /"%(?:dp0%|~dp0)\\([^"%]+)"\s+%\*/;
const SPECIAL_TO_CMD = /["%!^&|<>\r\n]/;

export class NotInstalled extends ProblemError {}

export function notFound(
  name: string,
  where: string,
  { whenMissing }: Pick<SpawnedProgram, 'whenMissing'>,
): NotInstalled {
  return new NotInstalled(`${name} was not found${where}. ${whenMissing}`, 'models');
}

/** Finds a program of the user's on this machine, and returns how to start it. Throws if it is not there. */
export function findInstalled(
  program: SpawnedProgram,
  { platform, spec, environment }: ShellContext,
): Pick<LaunchRequest, 'environment'> & { program: SpawnedProgram } {
  const { file, args } = program;
  const isBare = basename(file) === file;
  // Only the terminal sees what is in its own folder.
  if (!isBare && !isAbsolute(file) && platform !== 'win32') return { program, environment };
  const dirs = searchPath(program.env?.PATH ?? environment.PATH);
  const found = findCommand(basename(file), isBare ? dirs : [dirname(resolve(spec.cwd, file))], platform);
  if (!found && !isBare && existsSync(file))
    throw new ProblemError(`${file} is not a program that can be run. ${program.whenMissing}`, 'models');
  if (!found) throw notFound(file, isBare ? ' on your PATH' : '', program);
  const [first = ''] = args;
  if (isScript(first) && !existsSync(first)) throw notFound(first, '', program);
  if (platform === 'win32') return { program: { ...program, ...withoutShim(found, args, dirs) }, environment };

  // Version managers such as fnm link to their folder from a place that the sandbox replaces.
  const dir = existingPath(dirname(found)) ?? dirname(found);
  // A command that nvm has installed needs the node beside it, if the PATH has none.
  const needsNode = !findProgram('node', dirs) && findProgram('node', [dir]);
  return {
    program: {
      ...program,
      file: join(dir, basename(found)),
      args: args.map((word) => (isScript(word) && existingPath(word)) || word),
    },
    environment: needsNode ? { ...environment, PATH: [...dirs, dir].join(delimiter) } : environment,
  };
}

/**
 * Returns what must be readable for a program, its interpreter and its scripts to run. That is the package of each with the packages
 * that it can import, or else its folder. Where `mayShow` refuses that folder, it is the file alone.
 */
export function installedPaths(
  { file, args }: Program,
  searched: readonly string[],
  mayShow: (folder: string) => boolean,
): string[] {
  const files = isAbsolute(file) ? [file, ...interpreterOf(file, searched)] : [];
  return existingPaths([...files, ...args.filter(isScript)]).flatMap((path) => {
    const above = lineage(dirname(path));
    const own = above.find((dir) => ['package.json', 'pyvenv.cfg'].some((name) => existsSync(join(dir, name))));
    const libraries = basename(dirname(path)) === 'bin' ? [resolve(path, '../../lib')] : [];
    const packages = existingPaths([...libraries, ...above.map((dir) => join(dir, 'node_modules'))]).filter(mayShow);
    return [[own ?? dirname(path), dirname(path)].find(mayShow) ?? path, ...packages];
  });
}

/** Returns the program that a script's first line names, if there is one. */
function interpreterOf(file: string, searched: readonly string[]): string[] {
  const start = Buffer.alloc(256);
  try {
    using cleanup = new DisposableStack();
    readSync(cleanup.adopt(openSync(file, 'r'), closeSync), start);
  } catch {
    // A program that may be run but not read is no script.
    return [];
  }
  const name = /^#! *(?:\S*\/env +(?:-S +)?)?(\S+)/.exec(start.toString())?.[1];
  const found = name && (isAbsolute(name) ? name : findProgram(name, [...searched]));
  return found ? [found] : [];
}

function isScript(word: string): boolean {
  return isAbsolute(word) && SCRIPT.test(word);
}

/** Windows runs a `.cmd` file only through cmd.exe, which reads the arguments as commands, so npm's is passed over. */
function withoutShim(file: string, args: readonly string[], dirs: readonly string[]): Program {
  if (!/\.(cmd|bat)$/i.test(file)) return { file, args };
  const named = SHIM_TARGET.exec(readFileSync(file, 'utf8'))?.[1];
  const target = named && join(dirname(file), ...named.split('\\'));
  if (target && /\.exe$/i.test(target)) return { file: target, args };
  const node = findProgram('node', [dirname(file), ...dirs], 'win32');
  if (target && node && /\.[cm]?js$/i.test(target)) return { file: node, args: [target, ...args] };

  const special = [file, ...args].find((word) => SPECIAL_TO_CMD.test(word));
  if (special === undefined) return { file: windowsProgram('cmd.exe'), args: ['/d', '/c', 'call', file, ...args] };
  throw new ProblemError(
    `${file} is a script for cmd.exe, which would take part of ${JSON.stringify(special)} for a command. Name the program that the script starts, in Settings → Models.`,
    'models',
  );
}
