import type { PushRefusal } from '../../../src-shared/commands/pull-requests';
import { ProblemError } from '../../../src-shared/problem';
import { cutMiddle } from '../../../src-shared/text';
import type { UserGit } from './user-git';

const MOST_SUBJECTS = 50;
const LONGEST_OUTPUT = 20_000;

export interface PushTarget {
  branch: string;
  remote: string;
  /** The name of the branch on the remote. */
  head: string;
}

export interface Pushed {
  commit: string;
  /** Whether the remote lacked any of it. */
  isNews: boolean;
  /** What git and the remote said. Forges name the page for a pull request there. */
  output: string;
}

function linesOf({ stdout }: { stdout: string }): string[] {
  return stdout.split('\n').filter(Boolean);
}

async function configOf(git: UserGit, key: string): Promise<string> {
  return (await git(['config', '--get', key], { exitCodes: [0, 1] })).stdout.trim();
}

/** Returns the repository's remotes, with the one that `git push` would use first. */
export async function remotesOf(git: UserGit, branch: string): Promise<[string, ...string[]]> {
  const keys = [`branch.${branch}.pushRemote`, 'remote.pushDefault', `branch.${branch}.remote`];
  const [all, ...configured] = await Promise.all([git(['remote']), ...keys.map((key) => configOf(git, key))]);
  const names = linesOf(all);
  const usual = [...configured, 'origin', ...names].find((name) => names.includes(name));
  if (usual === undefined) {
    throw new ProblemError(
      'This repository has no remote to push to. Add one with "git remote add origin ADDRESS", and try again.',
    );
  }
  return [usual, ...names.filter((name) => name !== usual)];
}

export async function addressOf(git: UserGit, remote: string): Promise<string> {
  return (await git(['remote', 'get-url', '--', remote])).stdout.trim();
}

export async function tipOf(git: UserGit, branch: string): Promise<string> {
  return (await git(['rev-parse', '--verify', `refs/heads/${branch}`])).stdout.trim();
}

/** Returns the remote's branches as the last fetch or push left them. */
export async function branchesOn(git: UserGit, remote: string): Promise<string[]> {
  const folder = `refs/remotes/${remote}/`;
  return linesOf(await git(['for-each-ref', '--format=%(refname)', folder])).map((ref) => ref.slice(folder.length));
}

/** Returns the remote's default branch as the last fetch left it, or else the likeliest name. Nothing is fetched. */
export async function defaultBranchOf(git: UserGit, remote: string): Promise<string> {
  const folder = `refs/remotes/${remote}/`;
  const { stdout } = await git(['symbolic-ref', '--quiet', `${folder}HEAD`], { exitCodes: [0, 1, 128] });
  if (stdout.startsWith(folder)) return stdout.slice(folder.length).trim();
  const usual = [folder, 'refs/heads/'].flatMap((place) => ['main', 'master', 'trunk'].map((name) => place + name));
  const known = linesOf(await git(['for-each-ref', '--format=%(refname)', ...usual]));
  return (usual.find((ref) => known.includes(ref)) ?? 'main').split('/').at(-1) ?? 'main';
}

/** Lists the branch's commits that the base lacks, newest first. The remote's base counts, where it is known. */
export async function commitsOver(
  git: UserGit,
  { branch, remote, base }: { branch: string; remote: string; base: string },
): Promise<{ subjects: string[]; count: number }> {
  const bases = [`refs/remotes/${remote}/${base}`, ...(base === branch ? [] : [`refs/heads/${base}`])];
  const known = linesOf(await git(['for-each-ref', '--format=%(refname)', ...bases]));
  const over = bases.find((ref) => known.includes(ref));
  const revisions = [`refs/heads/${branch}`, ...(over ? [`^${over}`] : []), '--'];
  const [subjects, count] = await Promise.all([
    git(['rev-list', '--no-commit-header', '--format=%s', `--max-count=${MOST_SUBJECTS}`, ...revisions]),
    git(['rev-list', '--count', ...revisions]),
  ]);
  return { subjects: linesOf(subjects), count: Number(count.stdout) };
}

/** Pushes one branch. The refspec names both sides and has no plus sign, so no setting can turn it into a forced push. */
export async function push(git: UserGit, target: PushTarget): Promise<Pushed | PushRefusal> {
  const { branch, remote, head } = target;
  const commit = await tipOf(git, branch);
  const tracks = head === branch && !(await configOf(git, `branch.${branch}.merge`));
  const refspec = `refs/heads/${branch}:refs/heads/${head}`;
  const { exitCode, stdout, stderr } = await git(
    ['push', '--porcelain', ...(tracks ? ['--set-upstream'] : []), '--', remote, refspec],
    { exitCodes: [0, 1, 128] },
  );
  const lines = stdout.split('\n');
  const [flag, , summary = ''] = lines.map((line) => line.split('\t')).find(([, refs]) => refs === refspec) ?? [];
  // What is not git's report on standard output was printed by a hook.
  const others = lines.filter((line) => !/^(To |Done$|[ +\-*!=]\t)/.test(line));
  const output = cutMiddle([...others, stderr].join('\n').trim(), LONGEST_OUTPUT);
  if (flag !== undefined && flag !== '!') return { commit, isNews: flag !== '=', output };
  const cause = causeOf(flag !== undefined, summary, exitCode);
  return { cause, message: `Nothing was pushed. ${explain(cause, target, summary)}`, output };
}

/** Git has no report on the branch when a hook or the connection has ended the push. */
function causeOf(isReported: boolean, summary: string, exitCode: number): PushRefusal['cause'] {
  if (isReported) return summary.startsWith('[rejected]') ? 'behind' : 'remote';
  return exitCode === 1 ? 'hook' : 'connection';
}

function explain(cause: PushRefusal['cause'], { remote, head }: PushTarget, summary: string): string {
  switch (cause) {
    case 'behind':
      return `${head} on ${remote} has commits that you lack, and Muster never forces a push. Pull them in the terminal and try again, or push to another name.`;
    case 'remote':
      return `${remote} refused ${head} ${summary.replace(/^\[[^\]]*\] /, '')}. Do what it asks below, or push to another name.`;
    case 'hook':
      return 'Your pre-push hook failed. Put right what it names below, commit that, and try again.';
    case 'connection':
      return `Git could not push to ${remote}. Muster cannot answer a prompt for a password, so check that \`git push\` works in the terminal without one.`;
  }
}
