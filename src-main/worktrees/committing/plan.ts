import { createTwoFilesPatch } from 'diff';
import type { CommitFile, LeftOut } from '../../../src-shared/commits';
import type { Piece } from '../../../src-shared/log/commits';
import { splitLines } from '../../../src-shared/text';
import { paced } from '../../common/pacing';
import { LINK } from '../git/trees';
import { type GitPath, type Layout, shown, toText } from '../paths';
import type { PlannedCommit, CommitChoice } from './committer';
import { puttingBack } from './put-back';
import type { FileEdit, Reading } from './read-work';
import { type Content, isSame } from './repository';
import { hunksBetween, transplant } from './transplant';

const DIFF_MS = 1000;

type Files = Map<GitPath, Content | null>;

type Planning = Reading & { putsBack: ReadonlySet<FileEdit> };

/** What a commit does to one file. */
interface Write {
  from: Content | null;
  to: Content | null;
  /** The name that the file had before the commit, if the commit renames it. */
  oldPath?: GitPath;
}

export interface CommitPlan extends PlannedCommit {
  writes: Map<GitPath, Write>;
  /** The files that go in with the user's own lines. */
  whole: string[];
}

function isText(content: Content): boolean {
  return content.mode !== LINK && !content.text.includes('\0');
}

/** Returns `onto` with an edit made to it. Whatever of the edit cannot be made is left as `onto` has it. */
export function withEdit({
  before,
  after,
  onto,
  folder,
}: Record<'before' | 'after' | 'onto' | 'folder', Content>): Content & { isTangled: boolean } {
  const mode = before.mode !== after.mode && folder.mode === after.mode ? after.mode : onto.mode;
  if ([before, after, onto, folder].every(isText)) {
    const { lines, isTangled } = transplant({
      before: splitLines(before.text),
      after: splitLines(after.text),
      onto: splitLines(onto.text),
      folder: splitLines(folder.text),
    });
    return { mode, text: lines.join(''), isTangled };
  }
  if ([before.text, onto.text].includes(after.text) || onto.text === folder.text)
    return { mode, text: onto.text, isTangled: false };
  if (before.text !== onto.text) return { ...onto, isTangled: true };
  return { mode: before.mode === onto.mode ? after.mode : mode, text: after.text, isTangled: false };
}

function isUnproven({ names, work }: FileEdit): boolean {
  return names.some((name) => work.unproven.includes(name));
}

/** Returns the files that an edit writes, or else the reason why it cannot be committed. */
function writesOf(
  edit: FileEdit,
  later: readonly FileEdit[],
  files: Files,
  reading: Planning,
): Files | LeftOut['reason'] {
  const { path, oldPath, before, after } = edit;
  const writes: Files = new Map();
  const barred = reading.barred.get(path);
  if (barred) return barred;
  const onto = files.get(oldPath);
  // On a drive that ignores letter case, a file whose name was only respelled is found under its old name too.
  const isRespelled = oldPath !== path && oldPath.toLowerCase() === path.toLowerCase();
  // A file that is in the folder again was put back by the user, unless later work that can be committed made it anew.
  const anew = later.find((other) => other.path === oldPath && other.after);
  const isBack =
    reading.folder.has(oldPath) && !isRespelled && (!anew || isUnproven(anew) || reading.putsBack.has(anew));
  if (onto && !isBack && (!after || oldPath !== path)) writes.set(oldPath, null);
  if (!after) return writes;

  const removal = later.find((other) => other.oldPath === path && (!other.after || other.path !== path));
  const folder = removal?.before ?? reading.folder.get(path);
  if (!folder) return new Map();
  if (reading.putsBack.has(edit)) return 'tangled';
  if (!before) return !onto || isSame(after, folder) ? writes.set(path, after) : writes;
  if (!onto) return reading.barred.get(oldPath) ?? 'untracked';
  const { isTangled, ...merged } = withEdit({ before, after, onto, folder });
  return isTangled ? 'tangled' : writes.set(path, merged);
}

function describe(layout: Layout, writes: ReadonlyMap<GitPath, Write>, path: GitPath, write: Write): CommitFile {
  const { to, oldPath } = write;
  const from = oldPath === undefined ? write.from : (writes.get(oldPath)?.from ?? null);
  const binary = [from, to].some((content) => content?.text.includes('\0'));
  const hunks = binary ? [] : hunksBetween(splitLines(from?.text ?? ''), splitLines(to?.text ?? ''));
  return {
    path: shown(layout, path),
    ...(oldPath !== undefined && { oldPath: shown(layout, oldPath) }),
    status: from && to ? 'modified' : to ? 'added' : 'deleted',
    additions: hunks.reduce((sum, { added }) => sum + added.length, 0),
    deletions: hunks.reduce((sum, { start, end }) => sum + end - start, 0),
    binary,
    hasOtherLines: false,
  };
}

function piecesOf(edits: readonly FileEdit[]): Piece[] {
  return Array.from(
    Map.groupBy(edits, ({ work }) => work),
    ([{ id, isUndo }, own]) => ({
      id,
      paths: own.flatMap(({ names }) => names),
      ...(isUndo && { isUndo }),
    }),
  );
}

/** Makes one commit's edits to `files`. */
async function planOne(
  layout: Layout,
  reading: Planning,
  files: Files,
  { pieces, without = [] }: CommitChoice,
): Promise<CommitPlan> {
  const keyOf = ({ id, isUndo = false }: Piece): string => `${id} ${isUndo}`;
  const wanted = new Map(pieces.map((piece) => [keyOf(piece), new Set(piece.paths)]));
  const own = reading.edits.filter(({ work, names }) => names.some((name) => wanted.get(keyOf(work))?.has(name)));
  const unticked = new Set(without);
  const dropped = new Set(own.flatMap(({ path }) => (unticked.has(shown(layout, path)) ? reading.familyOf(path) : [])));
  const byFamily = Map.groupBy(reading.edits, ({ path }) => reading.familyOf(path));
  const writes = new Map<GitPath, Write>();
  const leftOut: LeftOut[] = [];
  const made: FileEdit[] = [];
  const whole: string[] = [];

  const take = (edit: FileEdit): void => {
    const { path, oldPath, work } = edit;
    if (dropped.has(reading.familyOf(path))) return;
    const family = byFamily.get(reading.familyOf(path)) ?? [];
    const later = family.slice(family.indexOf(edit) + 1);
    const inFolder = work.whole.includes(shown(layout, path)) && reading.folder.get(path);
    let result = writesOf(edit, later, files, reading);
    // The user's lines go in with the last change to the file, together with whatever was tangled with them.
    if (inFolder && typeof result === 'string') result = new Map(oldPath === path ? [] : [[oldPath, null]]);
    if (typeof result === 'string') return void leftOut.push({ path: shown(layout, path), reason: result });
    if (inFolder && later.length === 0) {
      result.set(path, inFolder);
      whole.push(shown(layout, path));
    }

    const changes = [...result].filter(([at, content]) => !isSame(files.get(at), content));
    if (changes.length === 0) return;
    if (!inFolder && isUnproven(edit)) return void leftOut.push({ path: shown(layout, path), reason: 'unproven' });
    const source = oldPath === path ? writes.get(path)?.oldPath : (writes.get(oldPath)?.oldPath ?? oldPath);
    for (const [at, to] of changes) {
      const from = writes.has(at) ? (writes.get(at)?.from ?? null) : (files.get(at) ?? null);
      writes.set(at, { from, to, oldPath: at === path && to ? source : undefined });
      files.set(at, to);
    }
    made.push(edit);
  };
  for (const edit of own) await paced(() => take(edit));

  for (const [path, { from, to }] of writes) if (isSame(from, to)) writes.delete(path);
  for (const write of writes.values()) if (writes.get(write.oldPath ?? '')?.to !== null) write.oldPath = undefined;
  const sources = new Set(writes.values().map(({ oldPath }) => oldPath));
  const described: CommitFile[] = [];
  for (const [path, write] of writes)
    if (!sources.has(path)) described.push(await paced(() => describe(layout, writes, path, write)));
  return {
    writes,
    whole,
    leftOut,
    pieces: piecesOf(made),
    files: described.sort((a, b) => (a.path < b.path ? -1 : 1)),
  };
}

/** Works out a series of commits, each on top of the one before. */
export async function planSeries(
  layout: Layout,
  reading: Reading,
  choices: readonly CommitChoice[],
): Promise<CommitPlan[]> {
  const files = new Map(reading.committed);
  const planning = { ...reading, putsBack: puttingBack(reading) };
  const plans: CommitPlan[] = [];
  for (const choice of choices) plans.push(await planOne(layout, planning, files, choice));
  const mixed = new Set(
    [...files].flatMap(([path, content]) => (isSame(content, reading.folder.get(path)) ? [] : shown(layout, path))),
  );
  for (const file of plans.flatMap((plan) => plan.files)) file.hasOtherLines = mixed.has(file.path);
  return plans;
}

export function patchOf(layout: Layout, { writes }: CommitPlan, name: string): string {
  const write = [...writes].find(([path]) => shown(layout, path) === name)?.[1];
  if (!write) return '';
  const from = write.oldPath === undefined ? write.from : writes.get(write.oldPath)?.from;
  const [older, newer] = [toText(from?.text ?? ''), toText(write.to?.text ?? '')];
  if (`${older}${newer}`.includes('\0')) return `Binary files a/${name} and b/${name} differ\n`;
  const options = { context: 3, timeout: DIFF_MS };
  return createTwoFilesPatch(`a/${name}`, `b/${name}`, older, newer, undefined, undefined, options) ?? '';
}
