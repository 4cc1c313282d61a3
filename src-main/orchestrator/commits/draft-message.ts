import type { Piece } from '../../../src-shared/log/commits';
import { taskText } from '../../../src-shared/log/run-names';
import { cutMiddle, listSome } from '../../../src-shared/text';
import type { Models } from '../../models/models';
import { type Drafter, draftText } from '../conversation/draft-text';
import { asUser } from '../projects/as-user';
import { requestOf } from './changes';
import system from './draft-message.md?raw';

const MOST = { subjects: 15, diffs: 20, paths: 200, note: 1500, notes: 12_000, diff: 3000 };

/** Has the model write the message for a commit of these pieces, of which only the files in `paths` go in. */
export async function draftMessage(
  drafter: Drafter,
  models: Models,
  { pieces, paths }: { pieces: readonly Piece[]; paths: readonly string[] },
  signal: AbortSignal,
): Promise<string> {
  const { journal, project } = drafter;
  const entries = new Map(journal.record.map((entry) => [entry.id, entry]));
  const wanted = new Set(paths);
  const work = pieces.flatMap((piece) => {
    const entry = entries.get(piece.id);
    return entry ? { ...piece, entry } : [];
  });
  const notes = work.map(({ entry: { runId, turnId }, isUndo }) => {
    const run = runId === null ? null : journal.run(runId);
    const asked = cutMiddle(run ? taskText(run) : requestOf(journal, turnId), MOST.note);
    if (isUndo) return `This commit reverts the work that was done for: ${asked}`;
    return `Asked: ${asked}${run?.summary ? `\nReported: ${cutMiddle(run.summary, MOST.note)}` : ''}`;
  });
  const edits = work.flatMap(({ entry: { change }, isUndo, paths: own }) =>
    own
      .filter((path) => wanted.has(path))
      .map((path) => ({ path, change: isUndo ? { base: change.result, result: change.base } : change })),
  );
  const [log, diffs] = await Promise.all([
    // A branch with no commit yet has no log.
    asUser(project.dir, signal, (git) =>
      git(['log', `-${MOST.subjects}`, '--no-merges', '--no-show-signature', '--format=%s'], { exitCodes: [0, 128] }),
    ),
    Promise.all(edits.slice(0, MOST.diffs).map(({ change, path }) => project.folder().diff(change, path))),
  ]);
  const prompt = [
    `# Recent subjects\n${log.stdout.trim() || 'None.'}`,
    `# The work\n${cutMiddle([...new Set(notes)].join('\n\n'), MOST.notes)}`,
    `# Files\n${listSome(paths, MOST.paths)}`,
    `# Diff\n${diffs.map((diff) => cutMiddle(diff, MOST.diff)).join('\n')}`,
  ].join('\n\n');
  const text = await draftText(drafter, models, { system, prompt, signal });
  return text.replaceAll('\0', '').trim();
}
