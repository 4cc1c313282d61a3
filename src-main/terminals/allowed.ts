import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import type { Environment } from './environment';
import { isWithin, realPath, realPaths } from './paths';
import { inPlace, type Mount } from './project-mounts';
import type { TerminalSpec } from './terminal';

/** The paths that the user has opened to a project's confined terminals, as far as they exist. */
export function allowedMounts(spec: TerminalSpec, musterHome: string, environment: Environment): Mount[] {
  const { readable = [], writable = [], variables = [] } = spec.allowed ?? {};
  // A variable such as SSH_AUTH_SOCK is of no use without the file that it names.
  const named = variables.flatMap((name) => environment[name]?.replace(/^unix:(\/\/|path=)/, '').split(/[:,]/) ?? []);
  // No setting opens Muster's own keys, or the user's folder to a worktree's terminal.
  const closed = [realPath(musterHome) ?? musterHome, spec.original ?? spec.root];
  const resolved = (paths: readonly string[]): string[] =>
    realPaths(paths.map(expandHome).filter((path) => isAbsolute(path))).filter(
      (path) => path !== '/' && !closed.some((folder) => isWithin(folder, path)),
    );
  const written = resolved(writable);
  const read = resolved([...readable, ...named]).filter((path) => !written.some((folder) => isWithin(folder, path)));
  return [...read.map((path) => inPlace('read', path)), ...written.map((path) => inPlace('write', path))];
}

function expandHome(path: string): string {
  return /^~($|[/\\])/.test(path) ? join(homedir(), path.slice(1)) : path;
}
