import { chownSync, existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** Writes files in the home folder of a test's sshd, as its user. Those in `bin` can be run. */
export function writeThere(home: string, files: Record<string, string>): void {
  const { uid, gid } = statSync(home);
  for (const [path, text] of Object.entries(files)) {
    const parts = path.split('/');
    mkdirSync(join(home, path, '..'), { recursive: true });
    writeFileSync(join(home, path), text, { mode: parts[0] === 'bin' ? 0o755 : 0o644 });
    for (const [index] of parts.entries()) chownSync(join(home, ...parts.slice(0, index + 1)), uid, gid);
  }
}

export function readThere(home: string, path: string): string | null {
  return existsSync(join(home, path)) ? readFileSync(join(home, path), 'utf8') : null;
}
