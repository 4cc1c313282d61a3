import { randomUUID } from 'node:crypto';
import type { Notes } from '../../../../src-shared/comments';
import type { Reviewed } from '../../../../src-shared/log/comments';
import { type drive, harness } from '../../testing/harness';

/** Acts on a conversation's diffs as the review screen does. */
export function reviewing(chat: ReturnType<typeof drive>) {
  const { journal, conversation, command, run } = chat;
  const folder = conversation.project.folder();
  const linesOf = async ({ work }: Reviewed, path: string, start: number, end = start, side = 'new') => {
    const tree = side === 'new' ? work.at(-1).change.result : work[0].change.base;
    return { path, work, lines: { side, start, end, blob: await folder.blobAt(tree, path) } };
  };
  return {
    folder,
    linesOf,
    /** The row that shows a run's latest work. */
    changeOf(goal: string): Reviewed {
      const { id, change, landing, landed } = run(goal);
      const changes = landing.state === 'landed' ? landed.map((entry) => entry.change) : [change];
      return { id, runId: id, work: changes.map(({ base, result }) => ({ runId: id, change: { base, result } })) };
    },
    /** The row that adds up all that was written to the project. */
    total(): Reviewed {
      const work = journal.record.filter(({ inProject }) => inProject).map(({ runId, change }) => ({ runId, change }));
      return { id: 'total', runId: null, work };
    },
    /** Returns the goal of the run that would get a comment on these lines, or `main`. */
    async author(...where: Parameters<typeof linesOf>) {
      const id = await command('comments.author', { on: await linesOf(...where) });
      return id === null ? 'main' : journal.run(id).goal;
    },
    async comment(text: string, ...where: Parameters<typeof linesOf>) {
      const commentId = randomUUID();
      await command('comments.add', { commentId, changeId: where[0].id, on: await linesOf(...where), text });
      return commentId;
    },
    notes: () => command('comments.list') as Promise<Notes>,
    /** Returns the added and removed lines of what is new since the last look, or null if the whole change is shown. */
    async look(change: Reviewed) {
      const since = await command('comments.look', { change, saw: journal.events.at(-1).seq });
      if (!since) return null;
      const patches = await Promise.all(since.work.map((work) => folder.diff(work.change)));
      return { isNew: since.isNew, lines: patches.join('').match(/^[+-](?![+-]{2} ).*$/gm) };
    },
  };
}

/** Starts a harness in which Work Along does not stop to ask whether subagents may have a terminal. */
export async function start(...given: Parameters<typeof harness>) {
  const h = await harness(...given);
  h.setProject('subagentTerminal', true);
  return h;
}
