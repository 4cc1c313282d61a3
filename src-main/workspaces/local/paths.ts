import { lstat, readlink, realpath } from 'node:fs/promises';
import { homedir } from 'node:os';
import { isAbsolute, join, parse, relative, resolve, sep } from 'node:path';
import { ProblemError } from '../../../src-shared/problem';
import { listSome } from '../../../src-shared/text';
import { isSecretFile } from '../../common/secret-files';
import { contains, within } from '../../common/within';
import type { RunFolder } from '../../tools/run-folder';
import { mayBeSecret } from '../../worktrees/snapshots/secrets';

export interface Place {
  /** Relative to the run's folder, with forward slashes and no links. The folder itself is `.`. A skill's file elsewhere has its full path. */
  path: string;
  /** Where the bytes are, which for a borrowed folder is where the run's terminal keeps it. */
  real: string;
}

const MAX_LINKS = 40;
/** Also the spellings that NTFS takes for `.git`. */
const GIT_FOLDER = /^(\.git[. ]*|git~1)(:.*)?$/i;

export async function placeToRead(folder: RunFolder, path: string): Promise<Place> {
  const named = absolute(folder, skillPath(folder, path));
  const found = await followLinks(folder, named);
  if (folder.only && !folder.only.some((file) => [named, found].includes(resolve(folder.dir, file)))) {
    throw sealed(folder.only);
  }
  const isOwn = contains(folder.dir, found) || lenderOf(folder, found) !== undefined;
  // What a worktree lacks of the user's project, such as its secrets, is not to be had by way of a skill's folder.
  if (!isOwn && (!inSkills(folder, found) || contains(folder.project, found)))
    throw outside(folder, path, named, found);
  refuseIfHidden(folder, path, found);
  const shown = isOwn ? shortPath(folder, found) : found.split(sep).join('/');
  if (await isSkillSecret(folder, shown)) {
    throw new ProblemError(`${path} looks like a secret, so it is not shown. The skill's scripts can still use it.`);
  }
  if (isOwn && !folder.only && (await folder.isWithheld?.(shown))) {
    throw new ProblemError(
      `${path} is ignored by git and looks like a secret, so subagents do not get it. The user can list it in .worktreeinclude.`,
    );
  }
  return { path: shown, real: await onDisk(folder, found) };
}

export async function placeToWrite(folder: RunFolder, path: string): Promise<Place> {
  refuseIfSealed(folder);
  const named = absolute(folder, path);
  const found = await followLinks(folder, named);
  const lender = lenderOf(folder, found);
  const view = await lender?.view();
  if (lender && view && (lender.isDependency || !view.takesWrites)) {
    throw new ProblemError(
      `${path} is in ${shortPath(folder, lender.target)}, which is borrowed from the user's project and cannot be changed. Change the project's own files instead.`,
    );
  }
  if (!contains(folder.dir, found)) throw outside(folder, path, named, found);
  refuseIfHidden({ ...folder, skills: [] }, path, found);
  if ([named, found].some((each) => shortPath(folder, each).split('/').some(isGitFolder))) {
    throw new ProblemError(`${path} is in a .git folder, which only git may change. Write to another path.`);
  }
  if (/[/\\]$/.test(path)) throw new ProblemError(`${path} names a folder. Add a file name.`);
  return { path: shortPath(folder, found), real: await onDisk(folder, found) };
}

/** Tells, for a path as the model would give it, whether it may be shown. */
export function visibleIn(folder: RunFolder): (path: string) => boolean {
  const open = [folder.dir, ...(folder.skills ?? [])];
  const inside = folder.hidden.filter((secret) => open.some((dir) => contains(dir, secret)));
  return (path) => {
    const full = resolve(folder.dir, path);
    // A hidden folder such as ~/.claude may hold the skills, or the run's own folder.
    const isOpenedIn = (secret: string): boolean =>
      open.some((dir) => contains(secret, dir) && contains(dir, full) && (dir !== secret || dir === folder.dir));
    return inside.every((secret) => !contains(secret, full) || isOpenedIn(secret));
  };
}

/** A skill outside the run's folder may keep its keys beside its scripts. `path` is as a `Place` has it. */
export async function isSkillSecret({ skills = [] }: RunFolder, path: string): Promise<boolean> {
  const dir = isAbsolute(path) && skills.find((each) => contains(each, path));
  // A skill about secrets may well be called that.
  if (!dir || path.endsWith('.md')) return false;
  const way = within(dir, path) ?? '';
  return isSecretFile(way, '') || mayBeSecret(dir, way);
}

function inSkills({ skills = [] }: RunFolder, path: string): boolean {
  return skills.some((dir) => contains(dir, path));
}

/** Skills name their files from `~`, and a project's skill is named by its path in the user's folder. */
function skillPath(folder: RunFolder, path: string): string {
  const full = /^~[/\\]/.test(path) ? join(homedir(), path.slice(1)) : path;
  if (!isAbsolute(full) || !inSkills(folder, full)) return path;
  return contains(folder.project, full) ? join(folder.dir, relative(folder.project, full)) : full;
}

function refuseIfHidden(folder: RunFolder, path: string, found: string): void {
  if (!visibleIn(folder)(found))
    throw new ProblemError(`${path} holds credentials or Muster's own data, and is hidden from you.`);
}

export function refuseIfSealed(folder: RunFolder): void {
  if (folder.only) throw sealed(folder.only);
}

function sealed(only: readonly string[]): ProblemError {
  return new ProblemError(`This run is sealed. It can only read these files: ${listSome(only, 20) || 'none'}.`);
}

function isGitFolder(name: string): boolean {
  // HFS+ ignores invisible characters in a name.
  return GIT_FOLDER.test(name.replaceAll(/\p{Cf}/gu, ''));
}

function absolute(folder: RunFolder, path: string): string {
  if (path.includes('\0')) throw new ProblemError('A path cannot hold a NUL character.');
  if (/^~([/\\]|$)/.test(path)) throw new ProblemError(`${path} is outside your folder. ${advice(folder)}`);
  const named = inOwnCopy(folder, resolve(folder.dir, path));
  // On Windows, merely looking at a path on another server signs in to that server.
  if (named.startsWith('\\\\') && !contains(folder.dir, named) && !inSkills(folder, named))
    throw outside(folder, path, named, named);
  return named;
}

/** The terminal may show the run's copy at the path of the user's project, and so may the paths that programs print. */
function inOwnCopy({ dir, seenAt = dir }: RunFolder, path: string): string {
  return contains(seenAt, path) && !contains(dir, path) ? join(dir, relative(seenAt, path)) : path;
}

/** Like `realpath`, but the end need not exist, and a link in a borrowed folder is read as if it were in the run's. */
async function followLinks(folder: RunFolder, path: string): Promise<string> {
  // One look clears the whole way to the run's folder.
  const isBelow = contains(folder.dir, path) && (await realpath(folder.dir).catch(() => null)) === folder.dir;
  let current = isBelow ? folder.dir : parse(path).root;
  const ahead = relative(current, path).split(sep);
  let links = 0;
  for (let name = ahead.shift(); name !== undefined; name = ahead.shift()) {
    const next = join(current, name);
    const real = await onDisk(folder, next);
    const stats = await lstat(real).catch(() => null);
    if (!stats?.isSymbolicLink()) {
      // The disk's own spelling, for systems that ignore letter case.
      current = stats && real === next ? await realpath(next) : next;
      continue;
    }
    if (++links > MAX_LINKS) throw new ProblemError(`${shortPath(folder, path)} is a loop of links. Use another path.`);
    const written = await readlink(real);
    const target = isAbsolute(written) ? inOwnCopy(folder, written) : written;
    const { root } = parse(target);
    if (root) current = resolve(current, root);
    ahead.unshift(...target.slice(root.length).split(sep));
  }
  return current;
}

function lenderOf(folder: RunFolder, path: string): RunFolder['borrowed'][number] | undefined {
  return folder.borrowed.find(({ target }) => contains(target, path));
}

async function onDisk(folder: RunFolder, path: string): Promise<string> {
  const lender = lenderOf(folder, path);
  const view = await lender?.view();
  return lender && view ? join(view.path, relative(lender.target, path)) : path;
}

function shortPath(folder: RunFolder, path: string): string {
  return relative(folder.dir, path).split(sep).join('/') || '.';
}

function advice(folder: RunFolder): string {
  return `Use a path relative to ${folder.seenAt ?? folder.dir}.`;
}

function outside(folder: RunFolder, path: string, named: string, found: string): ProblemError {
  const isLink = contains(folder.dir, named);
  const fault = `${path} ${isLink ? 'leads through a link to' : 'is'} outside your folder.`;
  const original = (isLink ? [found] : [named, found]).find((each) => contains(folder.project, each));
  if (!original) return new ProblemError(`${fault} ${advice(folder)}`);
  const own = shortPath(folder, join(folder.dir, relative(folder.project, original)));
  return new ProblemError(`${fault} You work in a copy of the project at ${folder.dir}: use the path ${own}`);
}
