import { dirname, isAbsolute } from 'node:path';
import type { Environment } from '../environment';
import { isWithin, existingPath, existingPaths, expandHome } from '../paths';
import type { TerminalSpec } from '../terminal';
import { inPlace, type Mount } from './project-mounts';

/** Returns mounts for the paths that the user has opened to a project's confined terminals, where those exist. */
export function allowedMounts(spec: TerminalSpec, musterHome: string, environment: Environment): Mount[] {
  const { readable = [], writable = [], variables = [] } = spec.allowed ?? {};
  // A variable such as SSH_AUTH_SOCK is of no use without the file that it names.
  const named = variables.flatMap((name) => environment[name]?.replace(/^unix:(\/\/|path=)/, '').split(/[:,]/) ?? []);
  const closed = { musterHome, project: spec.original ?? spec.root };
  const resolved = (paths: readonly string[]): string[] =>
    existingPaths(paths.filter((path) => whyNoEffect(path, closed) === null).map(expandHome));
  const written = resolved(writable);
  const read = resolved([...readable, ...named]).filter((path) => !written.some((folder) => isWithin(folder, path)));
  return [...read.map((path) => inPlace('read', path)), ...written.map((path) => inPlace('write', path))];
}

/** Says why allowing this path has no effect, or gives null. No setting opens Muster's home or the project itself. */
export function whyNoEffect(entry: string, closed: { musterHome: string; project: string }): string | null {
  const expanded = expandHome(entry);
  const path = isAbsolute(expanded) ? existingPath(expanded) : null;
  if (path === null) return 'Nothing is there.';
  const isIn = (folder: string): boolean => isWithin(existingPath(folder) ?? folder, path);
  if (path === dirname(path)) return 'The whole disk cannot be opened. Name a folder.';
  if (isIn(closed.musterHome)) return "Muster's own folder holds its keys, and stays closed.";
  if (isIn(closed.project))
    return "Subagents work in a copy of the project's own folder. List an ignored file in .worktreeinclude.";
  return null;
}
