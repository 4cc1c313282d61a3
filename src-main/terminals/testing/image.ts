import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

export const IMAGE = 'localhost/muster-test-busybox:2';
const BUSYBOX = ['/usr/bin/busybox', '/bin/busybox'].find((path) => existsSync(path));
const GIT = '/usr/bin/git';

/** Returns the archive of an image that holds only BusyBox and git. It is made from this machine's, with no download. */
export function imageArchive(): Buffer {
  if (!BUSYBOX) throw new Error('The container tests need the package busybox-static.');
  const folder = mkdtempSync(join(tmpdir(), 'muster-image-'));
  try {
    const files = join(folder, 'files');
    const libraries = execFileSync('ldd', [GIT], { encoding: 'utf8' }).match(/\/\S+/g) ?? [];
    const copies = [[BUSYBOX, '/bin/busybox'], [GIT, '/bin/git'], ...libraries.map((path) => [path, path])];
    for (const [source, target] of copies) {
      mkdirSync(join(files, dirname(target)), { recursive: true });
      copyFileSync(source, join(files, target));
    }
    mkdirSync(join(files, 'tmp'));
    const applets = execFileSync(BUSYBOX, ['--list'], { encoding: 'utf8' }).trim().split('\n');
    for (const name of applets.filter((applet) => applet !== 'busybox'))
      symlinkSync('busybox', join(files, 'bin', name));
    return execFileSync('tar', ['-c', '-C', files, '.'], { maxBuffer: Infinity });
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Returns the arguments with which either engine makes an image of the archive on its input. */
export function importArguments(name: string, ...changes: string[]): string[] {
  return ['import', ...['ENV PATH=/bin', ...changes].flatMap((change) => ['--change', change]), '-', name];
}
