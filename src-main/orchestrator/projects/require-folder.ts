import { realpathSync, statSync } from 'node:fs';
import { codeOf, messageOf, ProblemError } from '../../../src-shared/problem';

/** Returns the real path of a folder that the user named. Throws if it is missing or is a file. */
export function requireFolder(path: string): string {
  let real: string;
  try {
    real = realpathSync.native(path);
  } catch (error) {
    const cause = codeOf(error) === 'ENOENT' ? 'does not exist' : `cannot be opened (${messageOf(error)})`;
    throw new ProblemError(`The folder ${path} ${cause}. Choose another, or its new place if it has moved.`, 'folder');
  }
  if (!statSync(real).isDirectory()) throw new ProblemError(`${path} is a file. Choose a folder.`, 'folder');
  return real;
}
