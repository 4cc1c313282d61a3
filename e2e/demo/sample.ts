import { execFileSync } from 'node:child_process';
import { cpSync } from 'node:fs';
import { join } from 'node:path';

/** Makes `folder` a git repository that holds a small shop API, whose three services have no tests yet. */
export function createSample(folder: string): void {
  cpSync(join(import.meta.dirname, 'fixtures', 'shop-api'), folder, { recursive: true });
  // The user's own signing, hooks and repository must play no part.
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('GIT_'));
  const env = { ...Object.fromEntries(inherited), GIT_CONFIG_NOSYSTEM: '1', GIT_CONFIG_GLOBAL: '/dev/null' };
  const git = (...args: string[]) => execFileSync('git', args, { cwd: folder, env, stdio: 'pipe' });
  git('init', '--initial-branch=main');
  // Muster commits through the user's git, so the sample's own settings overrule theirs.
  const own = {
    'user.name': 'Demo',
    'user.email': 'demo@example.invalid',
    'commit.gpgSign': 'false',
    'core.hooksPath': '.git/hooks',
  };
  for (const [key, value] of Object.entries(own)) git('config', key, value);
  git('add', '.');
  git('commit', '-m', 'Add the shop services');
}
