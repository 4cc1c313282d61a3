import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { CACHE } from '../../../../scripts/form.js';
import { capture, demand } from '../../../../scripts/process.js';
import { exclusively } from '../../../../scripts/set-up/lock.js';

const PACKAGES = ['openssh-server', 'libwrap0'];

/** Unpacks Debian's sshd into the cache, and returns its folder. Installing it would start a system service. */
export async function unpackedSshd(): Promise<string> {
  const folder = join(CACHE, 'toolchains', 'sshd');
  if (!existsSync(folder)) await exclusively(() => existsSync(folder) || unpack(folder), folder);
  return folder;
}

function unpack(folder: string): void {
  const cwd = `${folder}.partial`;
  rmSync(cwd, { recursive: true, force: true });
  mkdirSync(cwd, { recursive: true });
  const download = ['download', ...PACKAGES];
  if (!capture('apt-get', download, { cwd }).ok) {
    // A new machine has no lists of packages yet.
    capture('apt-get', ['update']);
    demand('apt-get', download, 'apt-get could not download sshd. Correct the error below.', { cwd });
  }
  for (const name of readdirSync(cwd)) demand('dpkg', ['-x', name, 'files'], `Could not unpack ${name}.`, { cwd });
  renameSync(join(cwd, 'files'), folder);
  rmSync(cwd, { recursive: true });
}
