import { posix } from 'node:path';
import type { Verification } from '../../../../src-shared/log/runs';
import { listSome, oneLine } from '../../../../src-shared/text';
import type { ProjectCommands } from '../../projects/open-project';
import type { Trial } from './fresh-copy';

export const OUTPUT_KEPT = 12_000;
export const CHECK_PROJECT = '“Check this project”, in Settings → Project, shows what differs from your checkout.';

/** A POSIX shell exits with 126 or 127 when it cannot run or find a program. Windows' command shell uses 9009. */
const NOT_FOUND_CODES = new Set([126, 127, 9009]);
const SHELL_NOT_FOUND = /^(\S*\/)?(ba|da|z)?sh: .*not found(: \S+)?\s*$/m;
/** Shells and tools print these just before they exit on a mistyped script or target, with no special exit code. */
const NOT_FOUND_LAST = [
  /^(\S*\/)?(ba|da|z)?sh: .*cannot open .*No such file/,
  /^g?make(\[\d+\])?: \*\*\* (No rule to make target [^,]*Stop\.|No targets specified)/,
  /^\S*python[\d.]*(\.exe)?: (No module named|can't open file)/,
  /^Could not find '.*'\s*$/,
  // These are the last words of Windows' cmd.exe, in which npm runs a script, for a program that it cannot find.
  /^operable program or batch file\.\s*$/,
];
/** These tools report a mistyped script and then print advice, which takes up to `ADVICE_LINES` lines. */
const NOT_FOUND_WITH_ADVICE = [
  /is not recognized as (the|a) name of a cmdlet/,
  /^(npm (error|ERR!) Missing script|error (Command ".*"|: Script) not found|error: Script not found)/m,
  /ERR_PNPM_(NO_SCRIPT|RECURSIVE_EXEC_FIRST_FAIL)|^Usage Error: Couldn't find a script|^Unknown command: ".*"\s+(Did you mean|To see a list)/m,
  /^(error: no such (sub)?command|go \S+: unknown command|error: Failed to spawn|ERROR: file or directory not found)/m,
  /^\[.*ERROR.*\] Unknown lifecycle phase|^Task '.*' not found in root project/m,
  /Cannot find module '.*'[^]*requireStack: \[\]/,
];
const ADVICE_LINES = 25;
/** Make and the package managers add these lines when a command that they started has failed. */
const RUNNER_LINE =
  /^(g?make(\[\d+\])?: (\*\*\* .*Error \d+|Leaving)|npm (error|ERR!) |\s*ELIFECYCLE|error Command failed|info Visit|error: script )/;
const RUNNER_NOT_FOUND = /(Error|code) 12[67]\.?$/;

/** Go, Cargo, Maven and Gradle fetch what they need as they build, so they need no set-up command. */
const FETCHED_BY_BUILD = /^(go\.(mod|sum)|Cargo\.(toml|lock)|pom\.xml|build\.gradle(\.kts)?|libs\.versions\.toml)$/;
const DEPENDENCY_LIST =
  /^(requirements.*\.txt|package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|bun\.lockb?|(yarn|uv|poetry|Pipfile|Gemfile|composer)\.lock)$/;
const MANIFEST = /^(package\.json|pyproject\.toml|setup\.(py|cfg)|Pipfile|Gemfile|composer\.json)$/;
/** A relative path that cannot be found is a fault in the project's own code. */
const MISSING_MODULE =
  /ModuleNotFoundError|ImportError|(Cannot find (module|package)|(Failed to|Could not|Can't) resolve)(?!( import)?:? ['"]\.)|LoadError|Could not find gem|(Class|Interface|Trait) ['"].*['"] not found/;
const INSTALLS = /\b(install|npm ci|uv (run|sync)|tox|nox|hatch)\b/;

export interface Obstacle {
  cause: NonNullable<Verification['cause']>;
  reason: string;
}

export function quoted(command: string): string {
  return `\`${oneLine(command, 200)}\``;
}

/** Returns what kept the verify command from giving a verdict, with the remedy, or null if it passed or failed. */
export function obstacleIn(trial: Trial, { command, setup }: ProjectCommands): Obstacle | null {
  const { outcome, exitCode, stale, sandboxCauses } = trial;
  const name = `The verify command, ${quoted(command)},`;
  const obstacle = (cause: Obstacle['cause'], text: string): Obstacle => ({
    cause,
    reason: [text, ...sandboxCauses].join(' '),
  });
  if (outcome === 'passed') return null;
  if (outcome === 'stale') {
    const text = `${name} passes only with build output from your checkout (${listSome(stale, 4)}), which it does not build again. Add the build to the verify command, in Settings → Project.`;
    return { cause: 'stale', reason: text };
  }
  if (outcome === 'set_up_failed') {
    const how = exitCode === null ? 'timed out' : `failed with exit code ${exitCode}`;
    const text = `The set-up command, ${quoted(setup ?? '')}, ${how}, so the verify command did not run. Mend what its output names, or change it in Settings → Project.`;
    return obstacle('set_up_failed', text);
  }
  if (exitCode === null) {
    const text = `${name} timed out. It must end by itself, so it cannot watch files or wait for input. Change it in Settings → Project.`;
    return obstacle('timed_out', text);
  }
  if (NOT_FOUND_CODES.has(exitCode) || endsInNotFound(trial)) {
    const text = `${name} could not run: a program, script or target that it names was not found. Correct it in Settings → Project, or install what it needs.`;
    return obstacle('not_found', text);
  }
  return sandboxCauses.length > 0 ? obstacle('sandbox', `${name} failed, and the sandbox may be why.`) : null;
}

/** A test suite can print "not found" along the way, so such a message counts only if it ended the command. */
function endsInNotFound({ output, sandboxCauses }: Trial): boolean {
  const lines = output
    .split('\n')
    .filter((line) => line.trim() && !sandboxCauses.includes(line) && !/^\[exit code .*\]$/.test(line));
  const end = lines.slice(-ADVICE_LINES).join('\n');
  if (NOT_FOUND_WITH_ADVICE.some((pattern) => pattern.test(end))) return true;
  const at = lines.findLastIndex((line) => !RUNNER_LINE.test(line));
  const [last = '', ...fromRunner] = at < 0 ? ['', ...lines] : lines.slice(at);
  if (NOT_FOUND_LAST.some((pattern) => pattern.test(last))) return true;
  // A shell that ends on a missing program exits with 127, which only a runner in between can hide.
  return fromRunner.some((line) => RUNNER_NOT_FOUND.test(line) || SHELL_NOT_FOUND.test(last));
}

/** Returns the withheld files that a failed trial names, ignoring the lines that also appear without the change. */
export function withheldIn(after: Trial, before: Trial): string[] {
  const usual = new Set(before.output.split('\n'));
  const text = after.output
    .split('\n')
    .filter((line) => !usual.has(line))
    .join('\n');
  return after.missing.filter((path) =>
    new RegExp(`(?<![\\w.-])${RegExp.escape(posix.basename(path))}(?![\\w-]|\\.\\w)`).test(text),
  );
}

/** Whether a manifest's diff does no more than give the project a new version number. */
export function onlySetsVersion(diff: string): boolean {
  const changed = diff.split('\n').filter((line) => /^[+-](?!\+\+ |-- )/.test(line));
  return changed.length > 0 && changed.every((line) => /^[+-]\s*"?version"?\s*[:=]\s*["'][^"']*["'],?\s*$/.test(line));
}

export function declaresDependencies(path: string): boolean {
  return [FETCHED_BY_BUILD, DEPENDENCY_LIST, MANIFEST].some((pattern) => pattern.test(posix.basename(path)));
}

export function installsDependencies({ command, setup }: ProjectCommands): boolean {
  return setup !== null || INSTALLS.test(command);
}

/** Returns those of a change's paths that declare dependencies which the failed trial could not have installed. */
export function lacksDependencies(trial: Trial, commands: ProjectCommands, paths: readonly string[]): string[] {
  if (installsDependencies(commands)) return [];
  const named = (pattern: RegExp): string[] => paths.filter((path) => pattern.test(posix.basename(path)));
  // A manifest also holds scripts and settings, so a change to it alone is no sign of a new dependency.
  const lists = named(DEPENDENCY_LIST);
  return lists.length > 0 || MISSING_MODULE.test(trial.output) || SHELL_NOT_FOUND.test(trial.output)
    ? [...named(MANIFEST), ...lists]
    : [];
}
