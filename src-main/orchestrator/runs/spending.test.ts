import { expect, test } from 'vitest';
import { gate } from '../../../e2e/model-server/server';
import { lines } from '../../worktrees/testing/world';
import { call, delegates, drive, harness, isMain, writes } from '../testing/harness';

const usage = { input: 900, output: 100 };
const one = [delegates([{ goal: 'a', tools: ['write', 'read'] }]), 'done'];

test('a request that is cut is charged by estimate, once, and is not tried again past the budget', async () => {
  const h = await harness(
    { main: one, a: [{ text: 'x'.repeat(4000), cut: true, usage: null }] },
    { settings: { delegation: { budgetTokens: 1000 } } },
  );
  await h.turn();
  const { reason, usage: used, turnId } = h.run('a');
  expect([h.requestsOf('a').length, reason]).toEqual([1, expect.stringContaining('budgetTokens')]);
  await expect(h.resume('a')).rejects.toThrow(/budgetTokens.+Raise it/);
  expect(used).toMatchObject({ outputTokens: 1000, inputTokens: h.journal.all('charged')[0].usage.inputTokens });
  expect(used.inputTokens).toBeGreaterThan(0);
  expect(h.journal.spending.of(turnId).tokens).toBe(used.inputTokens + 1000);
});

test('a summary that uses up the budget is the last request', async () => {
  const h = await harness(
    (request) => {
      if (request.system.startsWith('You summarise')) return { text: 'notes', usage: { input: 9000, output: 1 } };
      if (isMain(request)) return request.step ? 'done' : one[0];
      return { ...writes(`f${request.step}`, 'x'.repeat(3000)), usage: { input: 1, output: 1 } };
    },
    { contextWindow: 8000, model: { contextWindow: 8000 }, settings: { delegation: { runBudgetTokens: 5000 } } },
  );
  await h.turn();
  expect(h.run('a').reason).toContain('runBudgetTokens');
  expect(h.server.requests.findLast((request) => !isMain(request)).system).toMatch(/^You summarise/);
});

test.each([
  [{ runBudgetTokens: 3000 }, 'runBudgetTokens'],
  [{ maxSteps: 3 }, 'maxSteps'],
])('a conflict goes back to its author on what is left of %j, and Resume starts afresh', async (delegation, name) => {
  const edited = gate();
  const reads = ({ step }) => ({ ...call('read_file', { path: `no-${step}` }), usage });
  const h = await harness(
    {
      main: one,
      a: [{ ...writes('f', lines({ 5: 'agent' })), usage }, { text: 'ok', usage, hold: edited.promise }, reads],
    },
    { files: { f: lines({ 5: 'old' }) }, settings: { delegation } },
  );
  await h.send();
  await h.requested('a', 1);
  h.write({ f: lines({ 5: 'user' }) });
  edited.open();
  await h.conversation.idle();
  expect(h.requestsOf('a')).toHaveLength(3);
  expect(h.run('a')).toMatchObject({ summary: 'ok', reason: expect.stringContaining(name) });
  await h.finish('run.resume', { runIds: [h.run('a').id] });
  expect(h.requestsOf('a')).toHaveLength(6);
});

test("a run's clock goes on from where it was when a later process sends its work back", async () => {
  const h = await harness(
    { main: one, a: [writes('f', lines({ 5: 'agent' })), 'ok', writes('f', lines({ 5: 'both' })), 'resolved'] },
    { files: { f: lines({ 5: 'old' }) }, settings: { mode: 'work-along' } },
  );
  await h.turn();
  const { id, timeoutSeconds } = h.run('a');
  const [ended] = h.journal.all('run_ended');
  expect(ended.clockMs).toBeGreaterThan(0);
  const allOfIt = timeoutSeconds * 1000;
  await h.act(() =>
    h.journal.append({
      type: 'run_ended',
      runId: id,
      state: 'completed',
      reason: null,
      summary: 'ok',
      clockMs: allOfIt,
    }),
  );
  await h.engine.close();
  h.write({ f: lines({ 5: 'user' }) });
  const later = drive(h.start(), h.conversation.info().id);
  await later.land(['a']);
  expect([later.run('a').state, h.requestsOf('a').length]).toEqual(['timed_out', 2]);
});

test("a judge's place under the run limit is kept for it", async () => {
  const h = await harness(
    {
      main: [delegates([{ goal: 'try', attempts: 2, tools: ['read'] }], { background: true }), one[0], 'done'],
      '*': () => h.requested('main', 2).then(() => 'DECLINED: no'),
    },
    { settings: { delegation: { maxRunsPerTurn: 3 } } },
  );
  await h.turn();
  expect(h.all().map(({ group }) => group?.kind)).toEqual(['attempts', 'attempts', 'judge']);
});
