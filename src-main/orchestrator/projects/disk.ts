import { readdir } from 'node:fs/promises';
import { isBusy } from '../../../src-shared/conversations';
import { isActive, isUnlanded } from '../../../src-shared/log/runs';
import { ProblemError } from '../../../src-shared/problem';
import { isFinderFile } from '../../common/path-names';
import { cachesFolder } from '../../terminals/sandboxes/caches';
import { removeAll, sizeOf } from '../../worktrees/files';
import type { Journal } from '../conversation/journal';
import type { Engine } from '../engine';
import { keptStatesFolder } from '../outside/process/program';
import {
  dropKept,
  hasLeftWork,
  isWaiting,
  keptWorktree,
  noteDropped,
  unsavedConversations,
} from '../runs/work/kept-work';
import type { OpenProject } from './open-project';

/** Whether a run has ever landed, in which case Undo and Redo need its trees. */
function hasLanded(journal: Journal, id: string): boolean {
  return (
    journal.record.some(({ runId }) => runId === id) ||
    journal.eventsOf(id).some((event) => event.type === 'landing_changed' && event.landing.state === 'landed')
  );
}

export async function diskUsage(engine: Engine): Promise<{ bytes: number; unlanded: number }> {
  const { home, log, worktrees } = engine.services;
  const holding = new Set(unsavedConversations(home)).union(log.conversationsWithRepositories());
  const waiting = engine
    .conversationsWhere(({ id, status }) => status !== 'idle' || holding.has(id))
    .flatMap(({ journal }) =>
      journal.runsWhere(
        (run) => isWaiting(journal, run) || (hasLeftWork(journal, run.id) && !hasLanded(journal, run.id)),
      ),
    );
  const [caches, states] = await Promise.all([sizeOf(cachesFolder(home)), sizeOf(keptStatesFolder(home))]);
  return { bytes: (await worktrees.diskUsage()) + caches.bytes + states.bytes, unlanded: waiting.length };
}

/** Discards all work that has not landed, and returns the runs of which nothing is needed any more. */
async function dropWork(engine: Engine): Promise<Set<string>> {
  const dropped = new Set<string>();
  for (const conversation of engine.conversationsWhere(() => true)) {
    const { journal, landings } = conversation;
    if (['review', 'plan'].includes(conversation.info().status)) {
      await conversation.command(() => journal.runsWhere(isUnlanded).forEach(({ id }) => landings.discard(id)));
    }
    const kept = journal.runsWhere(({ id }) => keptWorktree(journal, id) !== undefined);
    if (kept.length > 0) await conversation.command(() => kept.forEach(({ id }) => dropKept(journal, id)));
    const unneeded = journal.runsWhere(
      ({ id, landing }) => (landing.state === 'discarded' || landing.state === 'none') && !hasLanded(journal, id),
    );
    if (unneeded.length > 0) await conversation.command(() => unneeded.forEach((run) => noteDropped(journal, run)));
    for (const { id } of unneeded) dropped.add(id);
  }
  return dropped;
}

/** Frees the pool, the sandbox's caches and all unreferenced snapshots. Whatever Undo and unlanded work need stays. */
export async function freeDisk(engine: Engine, dropUnlanded: boolean): Promise<void> {
  engine.refresh();
  if (engine.services.log.conversations().some(isBusy)) {
    throw new ProblemError('A conversation is at work. Free the space when it has ended.');
  }
  await engine.housekeeping.freeAll(dropUnlanded ? await dropWork(engine) : new Set());
  await removeAll(cachesFolder(engine.services.home));
}

/** Returns what deleting a conversation would lose, apart from its log. */
export async function lossesOf(
  journal: Journal,
  project: OpenProject,
): Promise<{ scratchFiles: string[]; unlanded: number }> {
  const scratchFiles = project.isScratch ? await readdir(project.dir).catch(() => []) : [];
  return {
    scratchFiles: scratchFiles.filter((name) => !isFinderFile(name)),
    unlanded: journal.runsWhere((run) => isWaiting(journal, run) || isActive(run) || hasLeftWork(journal, run.id))
      .length,
  };
}
