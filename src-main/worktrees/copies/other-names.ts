import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { realPath } from '../../common/real-path';
import type { Move } from './own-paths';

/** Every maker of virtual environments writes this line, in `bin/activate` or on Windows in `Scripts/activate`. */
const MADE_AT = /^\s*(?:export )?VIRTUAL_ENV=(["']?)((?:\/|[a-z]:\\|\\\\).+?)\1\r?$/im;

function madeAt(environment: string): string | undefined {
  for (const folder of ['bin', 'Scripts']) {
    try {
      return MADE_AT.exec(readFileSync(join(environment, folder, 'activate'), 'utf8'))?.[2];
    } catch {
      // An environment has only one of the two folders, and any other folder has no such script.
    }
  }
  return undefined;
}

/**
 * A virtual environment names itself by the path at which it was made. That is not its real path if the project was
 * reached through a link or a `subst` drive, or has been copied, and its pip would still install there.
 */
export function otherNames(top: Move & { path: string }, project: Move): Move[] {
  const name = madeAt(top.from);
  if (name === undefined || name === top.from) return [];
  const above = resolve(name, ...top.path.split('/').map(() => '..'));
  return [{ from: name, to: top.to }, ...(realPath(above) === project.from ? [{ from: above, to: project.to }] : [])];
}
