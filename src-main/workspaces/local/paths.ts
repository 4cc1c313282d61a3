import { lstat, readlink, realpath } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join, parse, relative, resolve, sep } from 'node:path';
import { ProblemError } from '../../../src-shared/problem';
import { foldedText, isGitFolder, plainPath, whyUnfit } from '../../common/path-names';
import type { Platform } from '../../common/platform';
import { isSecretFile } from '../../common/secret-files';
import { contains, within } from '../../common/within';
import type { OverlayView } from '../../terminals/terminal';
import { mayBeSecret } from '../../worktrees/snapshots/secrets';
import type { Reach } from '../file-operations';
import { refuseIfSealed } from '../refusals';

/** A folder that is mounted at `target` for the run's terminal. */
interface MountedFolder {
  target: string;
  /** Returns null when it is not mounted, as when a command has deleted a borrowed one, which leaves an ordinary folder. */
  view(): Promise<OverlayView | null>;
}

/** An ignored folder of the user's. */
interface BorrowedFolder extends MountedFolder {
  /** A dependency folder is never written by a file tool, since nothing in it can land. */
  isDependency: boolean;
}

export interface LocalFolder {
  /** The real path of the folder. Nothing outside it can be written. */
  dir: string;
  /** The user's project, so that an absolute path into it can be answered with the right relative one. */
  project: string;
  /** The path at which the run's terminal shows `dir`. A path that starts with it means the same file in `dir`. */
  seenAt?: string;
  borrowed: readonly BorrowedFolder[];
  /** The user's folders that the worktree's links lead into, where nothing is mounted. They can only be read. */
  linked?: readonly string[];
  /** The worktree that holds `dir`, if it is an overlay. */
  overlay?: MountedFolder | undefined;
  /** The paths of credentials and Muster's own data. They matter when `dir` holds them, as the user's home does. */
  hidden: readonly string[];
  /** Set for a subagent. Says whether a path of the user's is a secret that a worktree would not be given. */
  isWithheld?(path: string): Promise<boolean>;
}

/** A folder, together with the limits of one run. */
export type Scope = LocalFolder & Reach & { platform: Platform };

export interface Resolved {
  /** The path as `FileOperations.resolve` gives it. */
  path: string;
  /** The path of the file on the disk. In an overlay, this is where the run's terminal keeps the file. */
  real: string;
  /** The command prefix for a program that is to work at `real`. */
  enter?: readonly string[] | undefined;
  /** Where an overlay keeps the file once it has been written. */
  upper?: string;
}

const MAX_LINKS = 40;

export async function resolveToRead(folder: Scope, path: string): Promise<Resolved> {
  const named = absolute(folder, skillPath(folder, plainPath(path, folder.platform)));
  const found = await followLinks(folder, named);
  if (!folder.only?.some((file) => [named, found].includes(resolve(folder.dir, file)))) refuseIfSealed(folder);
  const isOwn = contains(folder.dir, found) || borrowedFolderOf(folder, found) !== undefined;
  // A skill's folder must not open a way to project files that the worktree lacks, such as secrets.
  if (!isOwn && !isLinked(folder, found) && (!inSkills(folder, found) || contains(folder.project, found)))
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
  return { path: shown, ...(await onDisk(folder, found)) };
}

export async function resolveToWrite(folder: Scope, path: string): Promise<Resolved> {
  refuseIfSealed(folder);
  const named = absolute(folder, plainPath(path, folder.platform));
  const found = await followLinks(folder, named);
  const borrowed = borrowedFolderOf(folder, found);
  const view = await borrowed?.view();
  if (borrowed && view && (borrowed.isDependency || !view.takesWrites)) {
    throw new ProblemError(
      `${path} is in ${shortPath(folder, borrowed.target)}, which is borrowed from the user's project and cannot be changed. Change the project's own files instead.`,
    );
  }
  if (isLinked(folder, found)) {
    throw new ProblemError(
      `${path} is linked from the user's project and cannot be changed. Change the project's own files instead.`,
    );
  }
  if (!contains(folder.dir, found)) throw outside(folder, path, named, found);
  refuseIfHidden({ ...folder, skills: [] }, path, found);
  if ([named, found].some((each) => shortPath(folder, each).split('/').some(isGitFolder))) {
    throw new ProblemError(`${path} is in a .git folder, which only git may change. Write to another path.`);
  }
  if (/[/\\]$/.test(path)) throw new ProblemError(`${path} names a folder. Add a file name.`);
  return { path: shortPath(folder, found), ...(await onDisk(folder, found)) };
}

/** Returns a test of whether a path, as the model would give it, may be shown. */
export function visibleIn(folder: Scope): (path: string) => boolean {
  const open = [folder.dir, ...(folder.skills ?? [])];
  const inside = folder.hidden.filter((secret) => open.some((dir) => contains(dir, secret)));
  return (path) => {
    const full = resolve(folder.dir, path);
    // A hidden folder such as ~/.claude may hold the skills, or the run's own folder.
    const isOpenedIn = (secret: string): boolean =>
      open.some((dir) => contains(secret, dir) && contains(dir, full) && (dir !== secret || dir === folder.dir));
    // The disk may ignore letter case, and a name that is not there yet has no spelling of its own.
    return inside.every((secret) => !contains(foldedText(secret), foldedText(full)) || isOpenedIn(secret));
  };
}

/** Whether a resolved path is a secret in a skill outside the run's folder. Skills may keep keys beside scripts. */
export async function isSkillSecret({ skills = [] }: Scope, path: string): Promise<boolean> {
  const dir = isAbsolute(path) && skills.find((each) => contains(each, path));
  // A Markdown file is never withheld, since a skill about secrets may well have that word in a file's name.
  if (!dir || path.endsWith('.md')) return false;
  const way = within(dir, path) ?? '';
  return isSecretFile(way, '') || mayBeSecret(dir, way);
}

function isLinked({ linked = [] }: Scope, path: string): boolean {
  return linked.some((dir) => contains(dir, path));
}

function inSkills({ skills = [] }: Scope, path: string): boolean {
  return skills.some((dir) => contains(dir, path));
}

/** Translates a path in a skill: it may start with `~`, and a project's skill is named by the user's own folder. */
function skillPath(folder: Scope, path: string): string {
  const full = /^~[/\\]/.test(path) ? join(homedir(), path.slice(1)) : path;
  if (!isAbsolute(full) || !inSkills(folder, full)) return path;
  return contains(folder.project, full) ? join(folder.dir, relative(folder.project, full)) : full;
}

function refuseIfHidden(folder: Scope, path: string, found: string): void {
  if (!visibleIn(folder)(found))
    throw new ProblemError(`${path} holds credentials or Muster's own data, and is hidden from you.`);
}

function absolute(folder: Scope, path: string): string {
  if (path.includes('\0')) throw new ProblemError('A path cannot hold a NUL character.');
  if (/^~([/\\]|$)/.test(path)) throw new ProblemError(`${path} is outside your folder. ${advice(folder)}`);
  const named = inOwnCopy(folder, resolve(folder.dir, path));
  // On Windows, merely looking at a path on another server signs in to that server.
  if (named.startsWith('\\\\') && !contains(folder.dir, named) && !inSkills(folder, named))
    throw outside(folder, path, named, named);
  const fault = whyUnfit(named.slice(parse(named).root.length).split(sep).join('/'), folder.platform);
  if (fault) throw new ProblemError(`${path} cannot be used: ${fault}. Use another name.`);
  return named;
}

/** Maps a path from the terminal's view to the disk. The terminal may show the worktree at the project's path. */
function inOwnCopy({ dir, seenAt = dir }: Scope, path: string): string {
  // A container's path has no drive, and gets the one that `path` was given.
  const seen = resolve(dir, seenAt);
  return contains(seen, path) && !contains(dir, path) ? join(dir, relative(seen, path)) : path;
}

/** Like `realpath`, but the end need not exist, and a link in a borrowed folder is read as if it were in the run's. */
async function followLinks(folder: Scope, path: string): Promise<string> {
  // One look shows that the way to the run's folder has no link, which saves two for each folder on that way.
  const parent = dirname(folder.dir);
  const isPlain = contains(folder.dir, path) && (await realpath(parent).catch(() => null)) === parent;
  let current = isPlain ? parent : parse(path).root;
  const ahead = relative(current, path).split(sep);
  let links = 0;
  for (let name = ahead.shift(); name !== undefined; name = ahead.shift()) {
    const next = join(current, name);
    const { real } = await onDisk(folder, next);
    const stats = await lstat(real).catch(() => null);
    if (!stats?.isSymbolicLink()) {
      // `realpath` gives the disk's own spelling of the name, on systems that ignore letter case.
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

function borrowedFolderOf(folder: Scope, path: string): BorrowedFolder | undefined {
  return folder.borrowed.find(({ target }) => contains(target, path));
}

async function onDisk(folder: Scope, path: string): Promise<Omit<Resolved, 'path'>> {
  const { overlay } = folder;
  for (const mounted of [borrowedFolderOf(folder, path), overlay]) {
    if (!mounted || !contains(mounted.target, path)) continue;
    const view = await mounted.view();
    if (view)
      return { real: join(view.path, relative(mounted.target, path)), enter: view.inside?.command, upper: path };
    if (mounted === overlay) throw new ProblemError(`The sandbox could not mount the worktree at ${mounted.target}.`);
  }
  return { real: path };
}

function shortPath(folder: Scope, path: string): string {
  return relative(folder.dir, path).split(sep).join('/') || '.';
}

function advice(folder: Scope): string {
  return `Use a path relative to ${folder.seenAt ?? folder.dir}.`;
}

function outside(folder: Scope, path: string, named: string, found: string): ProblemError {
  const isLink = contains(folder.dir, named);
  const fault = `${path} ${isLink ? 'leads through a link to' : 'is'} outside your folder.`;
  const original = (isLink ? [found] : [named, found]).find((each) => contains(folder.project, each));
  if (!original) return new ProblemError(`${fault} ${advice(folder)}`);
  const own = shortPath(folder, join(folder.dir, relative(folder.project, original)));
  return new ProblemError(`${fault} You work in a copy of the project at ${folder.dir}: use the path ${own}`);
}
