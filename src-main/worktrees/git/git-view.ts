import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { ProblemError } from '../../../src-shared/problem';
import { isRepository } from '../layout';
import { exactPattern, isUnder, toText, type GitPath, type Layout } from '../paths';
import type { Store } from '../store/store';
import { adoptFileStats, type Pristine } from './file-stats';
import { fields, git, joinFields, NO_USER_CONFIG, type GitOptions, type GitResult } from './git';
import { explainMissingHistory } from './partial-clone';
import { readRepository, writeRepository } from './repository';
import { indexInfo } from './trees';

/** To see inside a submodule, git would start another git there, under a configuration that is not ours. */
const NO_SUBMODULES = '--ignore-submodules=dirty';
const DIFFS = ['--no-ext-diff', '--no-textconv', NO_SUBMODULES];
const COMMANDS = new Map([
  ['status', [NO_SUBMODULES]],
  ['diff', DIFFS],
  ['log', DIFFS],
  ['show', DIFFS],
]);
/** Options that write a file, read outside the folder, or start a program. Git accepts them abbreviated. */
const REFUSED = /^(--(ou|no-i|sub|ignore-su|show-si|ext|textc)|-O)/;
const MAX_OUTPUT = 32 * 1024 ** 2;

type Run = (args: readonly string[], options?: Partial<GitOptions>) => Promise<GitResult>;

export interface View {
  store: Store;
  layout: Layout;
  /** The user's folder, whose repository answers. */
  original: string;
  /** Lists the paths at which a worktree differs from the user's folder. */
  differences?: () => Promise<GitPath[]>;
  /** The base of an overlay. */
  base?: Pristine | undefined;
}

/** Without its filter, a filtered file looks changed. So a worktree's file counts as clean if it is the user's clean one. */
async function trustUnchanged(run: Run, original: string, differences: readonly GitPath[]): Promise<void> {
  const dirty = await run(['diff-files', '-z', '--name-only', NO_SUBMODULES], {
    cwd: original,
    env: { GIT_WORK_TREE: original },
  });
  const suspect = new Set([...fields(dirty.stdout), ...differences]);
  const clean = [...fields((await run(['ls-files', '-z'])).stdout)].filter((path) => !suspect.has(path));
  await run(['update-index', '--assume-unchanged', '-z', '--stdin'], { input: joinFields(clean) });
}

/** Puts the untracked files in the index, and returns what a diff that names no commit compares them with. */
async function showUntracked(run: Run, hidden: ReadonlySet<GitPath>, objectFormat: string): Promise<string> {
  const empty = (type: string): string => createHash(objectFormat).update(`${type} 0\0`).digest('hex');
  const others = fields((await run(['ls-files', '-z', '--others', '--exclude-standard'])).stdout);
  const paths = [...others].filter((path) => !path.endsWith('/') && !isUnder(path, hidden));
  const to = { mode: '100644', id: empty('blob') };
  await run(['update-index', '-z', '--index-info'], { input: indexInfo(paths.map((path) => ({ path, to }))) });
  const { exitCode } = await run(['rev-parse', '--quiet', '--verify', 'HEAD'], { exitCodes: [0, 1] });
  return exitCode === 0 ? 'HEAD' : empty('tree');
}

/** Runs a command in a fresh copy of the user's repository, which has none of their hooks, filters or diff programs. */
export async function viewGit(
  view: View,
  [command = '', ...args]: readonly string[],
  signal: AbortSignal,
): Promise<string> {
  const { store, layout, original } = view;
  const flags = COMMANDS.get(command);
  const options = args.includes('--') ? args.slice(0, args.indexOf('--')) : args;
  const refused = flags ? options.find((option) => REFUSED.test(option)) : command;
  if (!flags || refused)
    throw new ProblemError(`"${refused}" is not allowed here. Use a plain git status, diff, log or show.`);
  if (!isRepository(original)) throw new ProblemError('This folder is not a git repository. Read its files directly.');

  await using folder = await store.temporaryFolder();
  const copy = await readRepository(original);
  const hidden = store.home.pathsIn(layout.root);
  const rules = [...hidden].map((path) => `${exactPattern(path)}\n`).join('');
  copy.files.set('info/exclude', Buffer.concat([copy.excludes, Buffer.from(rules, 'latin1')]));
  const gitDir = join(folder.path, 'git');
  await writeRepository(gitDir, copy, { filters: false });
  if (view.base && (command === 'status' || command === 'diff')) await adoptFileStats(store, gitDir, copy, view.base);
  const env = { ...NO_USER_CONFIG, ...copy.fetching, GIT_DIR: gitDir, GIT_WORK_TREE: layout.root };
  const common = { cwd: layout.root, signal, mayFetch: copy.fetching !== undefined };
  const run: Run = (line, more) =>
    git(line, { ...common, ...more, env: { ...env, ...more?.env } }).catch(explainMissingHistory);

  if (view.differences && copy.filters.length > 0 && (command === 'status' || command === 'diff')) {
    await trustUnchanged(run, original, await view.differences());
  }
  const line = [command, ...flags, ...(command !== 'status' && layout.prefix ? ['--relative'] : [])];
  if (command === 'diff' && !options.some((option) => option === '--cached' || option === '--staged')) {
    const fallback = await showUntracked(run, hidden, copy.objectFormat);
    if (options.every((option) => option.startsWith('-'))) line.push(fallback);
  }
  let output = '';
  const read: GitOptions['read'] = async (stream) => {
    for await (const text of stream.setEncoding('latin1')) {
      output += String(text);
      if (output.length > MAX_OUTPUT)
        throw new ProblemError(`git ${command} prints too much. Name a path or a commit.`);
    }
  };
  await run([...line, ...args], { cwd: layout.dir, read });
  return toText(output);
}
