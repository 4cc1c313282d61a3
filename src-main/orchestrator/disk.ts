import { readdir } from 'node:fs/promises';
import { isBusy } from '../../src-shared/conversations';
import type { LogEvent } from '../../src-shared/events';
import { ProblemError } from '../../src-shared/problem';
import { isActive, isUnlanded } from '../../src-shared/runs';
import { cachesFolder } from '../terminals/caches';
import { removeAll, sizeOf } from '../worktrees/files';
import type { Tree } from '../worktrees/worktrees';
import type { Engine } from './engine';
import { dropKept, keptWorktree, leftoverTrees } from './kept-work';
import type { Team } from './team';

export async function diskUsage(engine: Engine): Promise<{ bytes: number; unlanded: number }> {
  const waiting = engine
    .conversationsWhere(({ status }) => status !== 'idle')
    .flatMap(({ journal }) => journal.runsWhere(isUnlanded));
  const { home, worktrees } = engine.services;
  return { bytes: (await worktrees.diskUsage()) + (await sizeOf(cachesFolder(home))).bytes, unlanded: waiting.length };
}

/** Frees the pool, the sandbox's own caches and all snapshots that nothing refers to. What Undo and unlanded work need stays. */
export async function freeDisk(engine: Engine, dropUnlanded: boolean): Promise<void> {
  engine.refresh();
  if (engine.services.log.conversations().some(isBusy)) {
    throw new ProblemError('A conversation is at work. Free the space when it has ended.');
  }
  const keep = new Set<Tree>();
  for (const conversation of engine.conversationsWhere(() => true)) {
    const { journal, landings } = conversation;
    if (dropUnlanded && conversation.info().status === 'review') {
      await conversation.command(() => journal.runsWhere(isUnlanded).forEach(({ id }) => landings.discard(id)));
    }
    const kept = dropUnlanded ? journal.runsWhere(({ id }) => keptWorktree(journal, id) !== undefined) : [];
    if (kept.length > 0) await conversation.command(() => kept.forEach(({ id }) => dropKept(journal, id)));
    for (const tree of leftoverTrees(journal, dropUnlanded)) keep.add(tree);
    for (const { change, landing } of journal.runs.values()) {
      // Discarded work can still be picked, so it goes only when the user has agreed to lose what has not landed.
      if (change && !(dropUnlanded && landing.state === 'discarded')) keep.add(change.base).add(change.result);
      if (change?.generated && !dropUnlanded) keep.add(change.generated);
    }
    for (const tree of journal.events.flatMap(neededTrees)) keep.add(tree);
  }
  await engine.services.worktrees.free(keep);
  await removeAll(cachesFolder(engine.services.home));
}

/** What deleting a conversation would lose, beside its log. */
export async function lossesOf(team: Team): Promise<{ scratchFiles: string[]; unlanded: number }> {
  const { project, scratch } = team.info();
  const scratchFiles = scratch ? await readdir(project).catch(() => []) : [];
  return {
    scratchFiles,
    unlanded: team.journal.runsWhere((run) => isUnlanded(run) || isActive(run) || !!keptWorktree(team.journal, run.id))
      .length,
  };
}

function neededTrees(event: LogEvent): Tree[] {
  if (event.type === 'rework_saved') return [event.start.base, event.start.tree];
  const change =
    event.type === 'project_edited' ? event.change : event.type === 'landing_changed' ? event.landing.applied : null;
  return change ? [change.base, change.result] : [];
}
