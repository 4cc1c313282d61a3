import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { isActive } from '../../../src-shared/log/runs';
import { delegates, goalOf, harness, isMain, newChat, reportCount, writes } from '../testing/harness';
import { STOPPED_BY_USER } from './scheduler';

const leaf = fc.record({
  kind: fc.constantFrom('read', 'read', 'write', 'fail'),
  after: fc.uniqueArray(fc.nat(4), { maxLength: 2 }),
});
const task = fc.record({ leaf, children: fc.array(leaf, { maxLength: 3 }), background: fc.boolean() });
const scenario = fc.record({
  tasks: fc.array(task, { minLength: 1, maxLength: 5 }),
  maxConcurrent: fc.integer({ min: 1, max: 4 }),
  maxDepth: fc.integer({ min: 1, max: 2 }),
  background: fc.boolean(),
  /** What the user does, by how many events have been logged. */
  acts: fc.array(
    fc.record({
      at: fc.integer({ min: 6, max: 70 }),
      act: fc.constantFrom('stop all', 'stop one', 'stop one', 'chat'),
    }),
    { maxLength: 3 },
  ),
});

/** Dependencies point only backwards, so the graph has no cycle. */
function tasksOf(prefix, leaves) {
  return leaves.map(({ after }, index) => ({
    id: `${prefix}${index}`,
    goal: `${prefix}${index}`,
    tools: ['read', 'write', 'delegation'],
    after: after.filter((other) => other < index).map((other) => `${prefix}${other}`),
  }));
}

function scriptOf({ tasks, background }) {
  return (request) => {
    if (isMain(request))
      return request.step || request.messages.at(-1).text === 'last'
        ? 'fine'
        : delegates(
            tasksOf(
              't',
              tasks.map((each) => each.leaf),
            ),
            { background },
          );
    const [top, child] = goalOf(request).slice(1).split('.');
    const { kind } = child ? tasks[top].children[child] : tasks[top].leaf;
    const steps = [];
    if (!child && tasks[top].children.length && request.tools.includes('subagent')) {
      steps.push(delegates(tasksOf(`t${top}.`, tasks[top].children), { background: tasks[top].background }));
    }
    if (kind === 'write') steps.push(writes(`${goalOf(request)}.txt`, crypto.randomUUID()));
    return steps[request.step] ?? (kind === 'fail' ? { status: 400, error: 'scripted failure' } : 'summary');
  };
}

function countWorktrees(folder) {
  const held = { worktrees: 0 };
  const checkout = folder.checkout.bind(folder);
  // It only counts: the call is the real one.
  vi.spyOn(folder, 'checkout').mockImplementation(async (...args) => {
    const worktree = await checkout(...args);
    const dispose = worktree[Symbol.asyncDispose].bind(worktree);
    held.worktrees++;
    return Object.assign(worktree, { [Symbol.asyncDispose]: () => (held.worktrees--, dispose()) });
  });
  return held;
}

function expectOneProperEnding(journal, run, maxDepth) {
  const own = journal.eventsOf(run.id);
  expect(own.filter(({ type }) => type === 'run_ended')).toHaveLength(1);
  expect(run.reason === null).toBe(run.state === 'completed');
  expect(run.depth).toBeLessThanOrEqual(maxDepth);
  if (run.spans.length) for (const id of run.after) expect(journal.run(id).state).toBe('completed');
}

function expectReportOnce(journal, run) {
  const parentText = journal
    .eventsOf(run.parentId)
    .flatMap((event) => ('delivers' in event && event.delivers ? [event.text] : []))
    .join();
  const parentHeard = run.parentId === null || journal.run(run.parentId).state === 'completed';
  expect(parentHeard ? [1] : [0, 1]).toContain(reportCount(parentText, run.id));
}

function expectFilesOnlyIfLanded(run, landedFiles) {
  for (const { path } of run.change?.files ?? [])
    expect(landedFiles.includes(path)).toBe(run.landing.state === 'landed');
}

test(
  'over random graphs, caps, depths, failures and stops, the scheduler keeps its promises',
  { timeout: 240_000 },
  async () => {
    const h = await harness(() => 'unused');
    const { places, worktrees } = h.engine.services;
    const permits = places.on('local');
    const held = countWorktrees(worktrees.project(h.dir));
    const timers = () =>
      process.getActiveResourcesInfo().filter((kind) => kind === 'Timeout' || kind === 'ProcessWrap').length;
    const baseline = timers();

    await fc.assert(
      fc.asyncProperty(scenario, async (given) => {
        const { maxConcurrent, maxDepth, acts } = given;
        h.set('delegation', { maxConcurrent, maxDepth });
        h.write(Object.fromEntries(Object.keys(h.contents()).map((path) => [path, null])));
        h.server.script = scriptOf(given);
        const c = newChat(h.engine, h.dir);
        const { conversation, journal } = c;
        const pending = [];
        let most = 0;
        journal.listen(() => {
          const waitsForChildren = (run) => journal.runsWhere((other) => other.parentId === run.id).length > 0;
          const isLanding = (run) => journal.eventsOf(run.id).some((event) => event['activity'] === 'landing');
          const atWork = journal.runsWhere(
            (run) => run.state === 'running' && !waitsForChildren(run) && !isLanding(run),
          );
          most = Math.max(most, atWork.length);
          for (const { act } of acts.filter(({ at }) => at === journal.events.length)) {
            const live = journal.runsWhere(isActive);
            const one = live[journal.events.length % (live.length || 1)];
            const acted = Promise.resolve().then(async () => {
              if (act === 'chat') return c.send('meanwhile').catch((error) => expect(error).toBe(STOPPED_BY_USER));
              if (act === 'stop one') return one && conversation.scheduler.stop(one.id, STOPPED_BY_USER);
              await conversation.stop(STOPPED_BY_USER);
              expect(journal.runsWhere(isActive)).toEqual([]);
            });
            pending.push(acted);
          }
        });
        await c.send();
        await conversation.idle();
        acts.length = 0;
        await Promise.all(pending);
        await c.turn('last');

        expect(most).toBeLessThanOrEqual(maxConcurrent);
        const landedFiles = Object.keys(h.contents());
        for (const run of c.all()) {
          expectOneProperEnding(journal, run, maxDepth);
          expectReportOnce(journal, run);
          if (run.parentId === null) expectFilesOnlyIfLanded(run, landedFiles);
        }
        expect([held.worktrees, c.all().filter(({ id }) => conversation.workspaces.get(id))]).toEqual([0, []]);
        // Every permit is free again: as many as the cap can be taken without waiting.
        await Promise.all(Array.from({ length: maxConcurrent }, () => permits.take(AbortSignal.timeout(30_000))));
        for (let permit = 0; permit < maxConcurrent; permit++) permits.release();
      }),
      { seed: Number(process.env.SEED ?? 7), numRuns: Number(process.env.RUNS ?? 25), endOnFailure: true },
    );
    await h.engine.close();
    await expect.poll(timers).toBeLessThanOrEqual(baseline);
  },
);
