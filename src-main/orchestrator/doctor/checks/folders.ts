import { existsSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '../../../../src-shared/problem';
import { listSome } from '../../../../src-shared/text';
import type { Platform } from '../../../common/platform';
import type { FileOperations } from '../../../workspaces/file-operations';
import { git, requireGit } from '../../../worktrees/git/git';
import type { LandOutcome } from '../../../worktrees/worktrees';
import type { Bench } from '../bench';
import { installGit } from '../cures';
import { failed, type Finding, passed } from '../finding';
import { commitSample, DEPENDENCY, IGNORED, NOTES, NOTES_TEXT, OLD_FILE, SAVED, writeFiles } from '../sample';

const ANYWHERE = { only: null };
const NEW_FILE = 'new folder/añadido.txt';

export async function checkGit(platform: Platform, bench: () => Promise<Bench>, signal: AbortSignal): Promise<Finding> {
  let version: string;
  try {
    // This comes first because it can be stopped, which matters if git hangs.
    ({ stdout: version } = await git(['version'], { cwd: tmpdir(), signal, exitCodes: [0, 1] }));
    await requireGit();
  } catch (error) {
    // Git also refuses to tell its version if it cannot read the user's configuration, which no new git would cure.
    if (/config/.test(messageOf(error))) throw error;
    return failed(messageOf(error), { cures: [installGit(platform)] });
  }
  await commitSample((await bench()).project.dir, signal);
  return passed(`Git ${version.replace('git version', '').trim()} made a repository and a commit.`);
}

export async function checkSnapshot({ project }: Bench, signal: AbortSignal): Promise<Finding> {
  const folder = project.folder();
  const tree = await folder.snapshot({ signal });
  const copies = join(project.dir, '..', 'copies');
  await folder.copyOut(tree, Object.keys(SAVED), copies);
  const wrong = Object.keys(SAVED).filter((path) => textAt(copies, path) !== SAVED[path]);
  if (wrong.length > 0) {
    const cures = ['See that your global git ignore file (`core.excludesFile`) does not leave such files out.'];
    return failed(`The snapshot lost or changed ${listSome(wrong)}.`, { cures });
  }
  if (await folder.blobAt(tree, DEPENDENCY)) return failed('The snapshot took in a folder that git ignores.');
  return passed('It kept large, uncommitted and oddly named files byte for byte.');
}

export async function checkWorktree(bench: Bench, signal: AbortSignal): Promise<Finding> {
  const tree = await bench.project.folder().snapshot({ signal });
  const { workspace, worktree } = await bench.keepWorkspace(tree, signal);
  const files = await workspace.files();
  const wrong: string[] = [];
  for (const [path, text] of Object.entries({ ...SAVED, ...IGNORED })) {
    // Dependencies that are not mounted may be links, which commands follow and the file tools need not.
    const isOnDisk = path in IGNORED && worktree.borrowed.length === 0;
    const found = isOnDisk ? textAt(worktree.dir, path) : await readThrough(files, path, Buffer.byteLength(text) + 1);
    if (found !== text) wrong.push(path);
  }
  if (wrong.length > 0) return failed(`The worktree lacks ${listSome(wrong)}, or has other bytes there.`);
  const kind = worktree.place.layers ? 'A copy-on-write worktree' : 'A worktree';
  return passed(`${kind} has the files and dependencies.`);
}

/** Lands a subagent's change beside an edit that the user made meanwhile, and undoes it. The real files are the judge. */
export async function checkLanding({ project, factory }: Bench, signal: AbortSignal): Promise<Finding> {
  const folder = project.folder();
  const base = await folder.snapshot({ signal });
  await using open = await factory.open(base, signal);
  await open.worktree.begin();
  const theirs = { [NOTES]: NOTES_TEXT.replace('one', 'ONE'), [OLD_FILE]: 'changed\n', [NEW_FILE]: 'added\n' };
  await writeThrough(await open.workspace.files(), theirs);
  const { tree: result } = await open.workspace.capture(Object.keys(theirs));
  const withUsersEdit = (text: string): string => text.replace('five', 'FIVE');
  writeFiles(project.dir, { [NOTES]: withUsersEdit(NOTES_TEXT) });

  const landing = await folder.land({ base, result }, { id: 'landing', signal });
  const whyNotLanded = await whyNot(landing, project.dir, { ...theirs, [NOTES]: withUsersEdit(theirs[NOTES]) });
  if (landing.kind !== 'landed' || whyNotLanded) return failed(`The change did not land: ${whyNotLanded}.`);

  const reverses = [{ change: landing.applied, paths: landing.paths, followsRenames: true }];
  const undo = await folder.landTogether([{ reverses, restore: [] }], { id: 'undo', signal });
  const before = { ...SAVED, [NOTES]: withUsersEdit(NOTES_TEXT), [NEW_FILE]: null };
  const whyNotUndone = await whyNot(undo, project.dir, before);
  if (whyNotUndone) return failed(`The change landed, but was not undone: ${whyNotUndone}.`);
  return passed('Both worked, and kept an edit made meanwhile.');
}

async function readThrough(files: FileOperations, path: string, length: number): Promise<string | null> {
  const { content } = await files.read({ path, purpose: 'read', reach: ANYWHERE, length });
  return content && Buffer.from(content.bytes).toString();
}

async function writeThrough(files: FileOperations, texts: Record<string, string>): Promise<void> {
  for (const [path, text] of Object.entries(texts)) {
    const approved = await files.resolve({ path, purpose: 'write', reach: ANYWHERE });
    await files.write({ path, approved, reach: ANYWHERE, bytes: Buffer.from(text) });
  }
}

/** Says how an outcome falls short of leaving these texts in the folder, where null stands for no file. */
async function whyNot(
  outcome: LandOutcome,
  dir: string,
  wanted: Record<string, string | null>,
): Promise<string | null> {
  if (outcome.kind === 'refused') return 'it was refused';
  if (outcome.kind !== 'landed') return `it met a false conflict in ${listSome(outcome.paths)}`;
  await outcome.acknowledge();
  const wrong = Object.keys(wanted).filter((path) => textAt(dir, path) !== wanted[path]);
  return wrong.length > 0 ? `the folder has the wrong text in ${listSome(wrong)}` : null;
}

export function textAt(dir: string, path: string): string | null {
  return existsSync(join(dir, path)) ? readFileSync(join(dir, path), 'utf8') : null;
}
