import { existsSync } from 'node:fs';
import { cp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { z } from 'zod';
import type { CommitFailure } from '../../../src-shared/log/commits';
import { cutMiddle } from '../../../src-shared/text';
import { removeFile } from '../../common/held-files';
import { shellWord } from '../../common/shell-word';
import { readIfThere } from '../files';
import { fields } from '../git/git';
import type { GitPath } from '../paths';
import type { RepositoryState } from '../user-git/repository-state';
import type { UserGit } from '../user-git/user-git';
import checkpoint from './checkpoint.sh?raw';
import { type Content, editIndex, plumbing, writeContents } from './repository';

const MOST_OUTPUT = 20_000;
const ANY_EXIT_CODE = Array.from({ length: 256 }, (_, code) => code);

/** A commit that is ready in an index of its own. */
export interface Staged {
  scratch: string;
  parent: string | null;
  tree: string;
}

function indexIn(scratch: string): { GIT_INDEX_FILE: string } {
  return { GIT_INDEX_FILE: join(scratch, 'index') };
}

/** Makes an index of HEAD with these files written, and returns its tree. The user's own index is only read. */
export async function stage(
  root: string,
  scratch: string,
  { head, gitDir }: RepositoryState,
  contents: ReadonlyMap<GitPath, Content | null>,
): Promise<string> {
  const env = indexIn(scratch);
  const options = { env, config: { 'core.splitIndex': 'false' } };
  // A copy knows which files are unchanged and which are outside a sparse checkout, so that hooks see what they would.
  if (existsSync(join(gitDir, 'index')))
    await cp(join(gitDir, 'index'), env.GIT_INDEX_FILE, { preserveTimestamps: true });
  await plumbing(root, ['read-tree', ...(head ? ['--reset', '-i', head] : ['--empty'])], options);
  await editIndex(root, await writeContents(root, scratch, contents), env);
  return (await plumbing(root, ['write-tree'], options)).trim();
}

/** Lists the files in which the folder differs from the commit's index. A hook that adds one brings other lines in. */
export async function unstagedFiles(
  git: UserGit,
  scratch: string,
): Promise<{ tracked: GitPath[]; untracked: GitPath[] }> {
  const status = [
    'status',
    '--porcelain',
    '-z',
    '--branch',
    '--no-ahead-behind',
    '--untracked-files=all',
    '--no-renames',
  ];
  const { bytes } = await git([...status, '--ignore-submodules=dirty'], { env: indexIn(scratch) });
  const lines = [...fields(bytes.toString('latin1'))].slice(1).filter((line) => line[1] !== ' ');
  const { tracked = [], untracked = [] } = Object.groupBy(lines, (line) => (line[1] === '?' ? 'untracked' : 'tracked'));
  return { tracked: tracked.map((line) => line.slice(3)), untracked: untracked.map((line) => line.slice(3)) };
}

/** Returns the tree that the checkpoint `passed`, or that it `held` because a hook had changed an unstaged file. */
export async function checkedTree(scratch: string, verdict: 'passed' | 'held'): Promise<string | undefined> {
  return (await readIfThere(join(scratch, verdict)))?.toString().trim();
}

const traceSchema = z.object({
  sid: z.string(),
  event: z.string(),
  child_id: z.number().optional(),
  hook_name: z.string().optional(),
  code: z.number().optional(),
});

/** Reads from git's trace which hook failed, since git's own words do not say, and depend on the user's language. */
async function failedHook(scratch: string): Promise<string | undefined> {
  const lines = (await readIfThere(join(scratch, 'trace')))
    ?.toString()
    .match(/^\{"event":"(version|child_start|child_exit)".*\}$/gm);
  const all = (lines ?? []).flatMap((line) => traceSchema.safeParse(JSON.parse(line)).data ?? []);
  const own = all.filter(({ sid }) => sid === all[0]?.sid);
  const last = own.findLast(({ event, code }) => event === 'child_exit' && code !== 0);
  return last && own.find(({ event, child_id }) => event === 'child_start' && child_id === last.child_id)?.hook_name;
}

async function explain(git: UserGit, scratch: string): Promise<Omit<CommitFailure, 'output'>> {
  const hook = await failedHook(scratch);
  if (hook)
    return { cause: 'hook', message: `The ${hook} hook refused the commit. Fix what it reports, and commit again.` };
  const signs = await git(['config', '--type=bool', 'commit.gpgSign'], { exitCodes: [0, 1] });
  if (signs.stdout.trim() === 'true' && (await checkedTree(scratch, 'passed'))) {
    const message =
      'Git could not sign the commit. Check user.signingKey, unlock the key in ssh-agent or gpg-agent, and commit again.';
    return { cause: 'signing', message };
  }
  return { cause: 'git', message: 'Git could not make the commit. See what it says, and commit again.' };
}

/** Runs the user's `git commit` on the staged index. Returns null if it succeeded. */
export async function gitCommit(
  git: UserGit,
  { scratch, parent, tree }: Staged,
  message: string,
  unstaged: readonly GitPath[],
): Promise<CommitFailure | null> {
  const files = {
    'checkpoint.sh': checkpoint,
    parent: parent ?? '',
    planned: tree,
    // Some versions of grep match every line if they are given no pattern.
    unstaged: ['.git', ...unstaged, ''].join('\n'),
    trace: '',
  };
  for (const [name, text] of Object.entries(files)) await writeFile(join(scratch, name), text, 'latin1');
  await writeFile(join(scratch, 'message'), `${message}\n`);
  await removeFile(join(scratch, 'held'));
  const env = {
    ...indexIn(scratch),
    GIT_EDITOR: `sh ${shellWord(join(scratch, 'checkpoint.sh').replaceAll('\\', '/'))}`,
    GIT_TRACE2_EVENT: join(scratch, 'trace'),
  };
  // With these options git adds nothing to the message, and keeps the lines that begin with a "#".
  const asWritten = [
    '--edit',
    '--no-status',
    '--no-verbose',
    '--cleanup=whitespace',
    `--file=${join(scratch, 'message')}`,
  ];
  const { exitCode, stdout, stderr } = await git(['-c', 'i18n.commitEncoding=UTF-8', 'commit', ...asWritten], {
    env,
    exitCodes: ANY_EXIT_CODE,
  });
  if (exitCode === 0) return null;
  const output = cutMiddle(stripVTControlCharacters(`${stderr}${stdout}`).trim(), MOST_OUTPUT);
  return { ...(await explain(git, scratch)), output };
}
