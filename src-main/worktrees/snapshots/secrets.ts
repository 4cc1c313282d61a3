import { join, posix } from 'node:path';
import { codeOf } from '../../../src-shared/problem';
import { holdsSecret, isSecretFolder, isTemplate } from '../../common/secret-files';
import { readIfThere } from '../files';
import { statOf } from '../paths';

const MOST_BYTES_READ = 64 * 1024;

/** Whether an ignored file looks like a secret, by its name or, if it is small, by what it holds. */
export async function looksSecret(path: string, name: string, size: number): Promise<boolean> {
  if (isTemplate(name)) return false;
  if (holdsSecret(name, '')) return true;
  if (size > MOST_BYTES_READ) return false;
  const content = await readIfThere(path).catch((error: unknown) => {
    // A file that another program has locked can be neither copied nor shown.
    if (codeOf(error) !== 'EBUSY' && codeOf(error) !== 'EPERM') throw error;
  });
  return holdsSecret(name, content?.toString('latin1') ?? '');
}

/** Whether a path would look like a secret, or lie in a folder of them, if git ignored it. */
export async function mayBeSecret(dir: string, path: string): Promise<boolean> {
  if (path.split('/').some(isSecretFolder)) return true;
  const stats = statOf(join(dir, path));
  return stats?.isFile() === true && looksSecret(join(dir, path), posix.basename(path), Number(stats.size));
}
