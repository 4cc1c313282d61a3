import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import type { Change } from '../../../src-shared/log/changes';
import { gitCommand } from '../git/namespaces';
import { createWorktrees } from '../manager';
import type { Folder, LandOptions, LandOutcome, ProjectFolder, Worktree } from '../worktrees';
import { driveOfKind, kind, ofKind } from './kinds';

/** Null deletes. */
export type Files = Record<string, string | Buffer | null>;

export const signal = new AbortController().signal;
export const isWindows = process.platform === 'win32';

/** Nine lines, with some of them replaced. */
export function lines(replaced: Record<number, string> = {}) {
  return Array.from({ length: 9 }, (_, index) => `${replaced[index + 1] ?? `line ${index + 1}`}\n`).join('');
}

export function git(dir: string, ...args: string[]) {
  const config = [
    'user.name=Test',
    'user.email=test@example.com',
    'protocol.file.allow=always',
    'maintenance.auto=false',
  ];
  const command = gitCommand(['--no-optional-locks', ...config.flatMap((setting) => ['-c', setting]), ...args], dir);
  return execFileSync(command.program, command.args, {
    cwd: command.cwd,
    encoding: 'utf8',
    stdio: 'pipe',
  });
}

export function write(dir: string, files: Files) {
  for (const [name, content] of Object.entries(files)) {
    const path = join(dir, name);
    if (content === null) fs.rmSync(path, { recursive: true, force: true });
    else {
      fs.mkdirSync(dirname(path), { recursive: true });
      fs.writeFileSync(path, content);
    }
  }
}

/** Moves a file or a folder as a shell does, which also works in an overlay. */
export function move(from: string, to: string) {
  if (kind === 'overlays') execFileSync('mv', ['-T', from, to]);
  else fs.renameSync(from, to);
}

export function read(dir: string, name: string) {
  return fs.existsSync(join(dir, name)) ? fs.readFileSync(join(dir, name), 'utf8') : null;
}

/** Every file and link in a folder, but for those in a `.git`. */
export function contents(dir: string, prefix = ''): Record<string, string> {
  const found = {};
  for (const entry of fs.readdirSync(join(dir, prefix), { withFileTypes: true })) {
    const name = prefix + entry.name;
    if (entry.name === '.git') continue;
    if (entry.isDirectory()) Object.assign(found, contents(dir, `${name}/`));
    else if (entry.isSymbolicLink()) Object.assign(found, { [name]: `-> ${fs.readlinkSync(join(dir, name))}` });
    else if (entry.isFile()) Object.assign(found, { [name]: read(dir, name) });
  }
  return found;
}

export function commit(dir: string, files: Files) {
  write(dir, files);
  git(dir, 'add', '-A');
  git(dir, 'commit', '-qm', 'Commit');
}

export function repository(dir: string, files: Files, ...initOptions: string[]) {
  fs.mkdirSync(dir, { recursive: true });
  git(dir, 'init', '-q', '-b', 'main', '--template=', ...initOptions);
  if (Object.keys(files).length > 0) commit(dir, files);
  return dir;
}

function fingerprint(gitDir: string) {
  const names = fs.readdirSync(gitDir, { recursive: true, encoding: 'utf8' }).sort();
  const hashOf = (path: string) =>
    fs.statSync(path).isFile() ? createHash('sha1').update(fs.readFileSync(path)).digest('hex') : '';
  return names.map((name) => `${name} ${hashOf(join(gitDir, name))}`);
}

/** A temporary machine: its own home folder and git configuration. When the test ends, each guarded `.git` must be as it was. */
export function world(homeName = 'app-home', platform = process.platform) {
  const top = fs.realpathSync.native(fs.mkdtempSync(join(driveOfKind(), 'muster-worktrees-')));
  const [home, dir, user] = [join(top, homeName), join(top, 'project'), join(top, 'user')];
  write(user, { '.gitconfig': '' });
  const env = {
    HOME: user,
    USERPROFILE: user,
    XDG_CONFIG_HOME: '',
    GIT_CONFIG_GLOBAL: join(user, '.gitconfig'),
    GIT_CONFIG_NOSYSTEM: '1',
  };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  const managers: AsyncDisposable[] = [];
  const guarded = new Map<string, string[]>();
  const start = () => {
    const manager = ofKind(createWorktrees({ home, platform }), home);
    managers.push(manager);
    return manager;
  };
  const checkGuarded = () => {
    for (const [gitDir, before] of guarded) expect(fingerprint(gitDir), gitDir).toEqual(before);
  };
  const guard = (folder: string) => guarded.set(join(folder, '.git'), fingerprint(join(folder, '.git')));
  onTestFinished(async () => {
    try {
      for (const manager of managers) await manager[Symbol.asyncDispose]();
      checkGuarded();
    } finally {
      vi.unstubAllEnvs();
      fs.rmSync(top, { recursive: true, force: true });
    }
  });
  const manager = start();
  return {
    top,
    home,
    dir,
    user,
    manager,
    start,
    guard,
    /** For a test in which the user asks Muster to write to their repository. */
    unguard() {
      checkGuarded();
      guarded.clear();
    },
    open: (folder = dir) => {
      if (fs.existsSync(join(folder, '.git', 'HEAD'))) guard(folder);
      return manager.project(folder);
    },
    /** Lets the user change or move their own repository. */
    asUser: (act: () => void) => {
      checkGuarded();
      act();
      const folders = [...guarded.keys()].filter((gitDir) => fs.existsSync(gitDir)).map((gitDir) => dirname(gitDir));
      guarded.clear();
      folders.forEach(guard);
    },
  };
}

/** A committed repository, open as a project. */
export function opened(files: Files, ...initOptions: string[]) {
  const made = world();
  repository(made.dir, files, ...initOptions);
  return { ...made, project: made.open() };
}

export async function checkout(project: ProjectFolder, link = false) {
  return project.checkout(await project.snapshot(), { link });
}

/** What a subagent does: check out, edit, capture. Files that are given by name count as written by a file tool. */
export async function work(
  project: ProjectFolder,
  edit: Files | ((worktree: Worktree) => unknown),
  from?: string,
): Promise<Change> {
  const base = from ?? (await project.snapshot());
  await using worktree = await project.checkout(base, { link: false });
  if (typeof edit === 'function') await edit(worktree);
  else write(worktree.dir, edit);
  return { base, result: (await worktree.capture(typeof edit === 'function' ? [] : Object.keys(edit))).tree };
}

export function tryLand(folder: Folder, change: Change, options: Partial<LandOptions> = {}) {
  return folder.land(change, { id: 'run', signal, ...options });
}

async function acknowledged(outcome: LandOutcome) {
  if (outcome.kind !== 'landed') throw new Error(`It did not land: ${JSON.stringify(outcome)}`);
  await outcome.acknowledge();
  return outcome;
}

export async function land(folder: Folder, change: Change, options: Partial<LandOptions> = {}) {
  return acknowledged(await tryLand(folder, change, options));
}

/** The changes are given oldest first. */
export async function tryUndo(folder: ProjectFolder, ...changes: Change[]) {
  const reverses = [];
  for (const change of changes.toReversed())
    reverses.push({ change, paths: (await folder.files(change)).map(({ path }) => path), followsRenames: true });
  return folder.landTogether([{ reverses, restore: [] }], { id: 'undo', signal });
}

export async function undo(folder: ProjectFolder, ...changes: Change[]) {
  return acknowledged(await tryUndo(folder, ...changes));
}

export async function conflictOf(folder: Folder, change: Change, options: Partial<LandOptions> = {}) {
  const outcome = await tryLand(folder, change, options);
  if (outcome.kind !== 'conflict') throw new Error(`It was no conflict: ${JSON.stringify(outcome)}`);
  return outcome;
}
