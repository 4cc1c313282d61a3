import { basename, dirname, join, resolve } from 'node:path';
import { pathsOf } from '../../src-shared/log/record';
import type { Run } from '../../src-shared/log/runs';
import type { Selection } from '../../src-shared/log/selection';
import { ProblemError } from '../../src-shared/problem';
import { listSome } from '../../src-shared/text';
import { realPath } from '../common/real-path';
import { contains } from '../common/within';

/** Selects the run's files that `--only` names, or that lie in a folder that it names. */
export function selectionOf({ id, change }: Run, project: string, only: readonly string[]): Selection {
  if (!change?.files.length) throw new ProblemError(`Run ${id} has no changed files, so there is nothing to land.`);
  const paths = pathsOf(change.files);
  const selected = only.flatMap((named) => {
    const at = resolve(project, named);
    // The path may reach the project through a link, and may itself be a link that the run has changed.
    const [found] = [at, join(realPath(dirname(at)), basename(at)), realPath(at)]
      .map((way) => paths.filter((path) => contains(way, resolve(project, path))))
      .filter(({ length }) => length > 0);
    if (found) return found;
    throw new ProblemError(
      `Nothing was landed, because run ${id} has no change to land in ${JSON.stringify(named)}. It has ${listSome(paths, 20)}.`,
    );
  });
  const { base, result } = change;
  return { change: { base, result }, files: [...new Set(selected)].map((path) => ({ path })) };
}
