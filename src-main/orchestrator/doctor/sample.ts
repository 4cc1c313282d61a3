import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { git } from '../../worktrees/git/git';

export type Files = Record<string, string>;

/** The scratch project's own name has a space and a letter beyond ASCII, as many users' folders do. */
export const SAMPLE_NAME = 'my café';
export const NOTES = 'résumé notes.txt';
export const NOTES_TEXT = 'one\ntwo\nthree\nfour\nfive\n';
export const OLD_FILE = 'src/日本語 (old).txt';
export const DEPENDENCY = 'node_modules/package/index.js';
/** What the terminal's checks read back. */
export const WORDS = 'naïve 日本語';

const LARGE = randomBytes(1024).toString('hex').repeat(1024);

const COMMITTED: Files = {
  '.gitignore': 'node_modules/\n.venv/\n',
  [NOTES]: NOTES_TEXT,
  [OLD_FILE]: `${WORDS}\n`,
  'src/windows lines.txt': 'first\r\nsecond\r\n',
  'large file.txt': LARGE,
};
/** These files are in every snapshot, the uncommitted one too. */
export const SAVED: Files = { ...COMMITTED, 'not committed.txt': 'new\n' };
export const IGNORED: Files = {
  [DEPENDENCY]: 'exports.answer = 42;\n',
  '.venv/pyvenv.cfg': 'include-system-site-packages = false\n',
  '.venv/Scripts/large tool.exe': LARGE,
};

/** The user's own git configuration stays in force, as it does for runs, but for what would ask them or go on running. */
const UNATTENDED = {
  'user.name': 'Muster',
  'user.email': 'muster@localhost',
  'commit.gpgSign': 'false',
  'core.safecrlf': 'false',
  'maintenance.auto': 'false',
  'gc.auto': '0',
};

export function writeFiles(dir: string, files: Files): void {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), text);
  }
}

export async function commitSample(dir: string, signal: AbortSignal): Promise<void> {
  const options = { cwd: dir, config: UNATTENDED, signal };
  await git(['init', '--quiet', '--template='], options);
  await git(['add', '--force', '--', ...Object.keys(COMMITTED)], options);
  await git(['commit', '--quiet', '--message', 'Begin'], options);
}
