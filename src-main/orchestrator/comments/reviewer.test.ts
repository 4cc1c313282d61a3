import { expect, test } from 'vitest';
import type { Answer, ModelRequest } from '../../../e2e/model-server/server';
import { lines } from '../../worktrees/testing/world';
import { call, delegates, never, textOf, writes } from '../testing/harness';
import { reviewing, start } from './testing/reviewing';

const answer = (...findings: object[]) => JSON.stringify({ findings });

/** Makes a pending change for each goal, in which that run writes these lines of `f`. */
async function pending(work: Record<string, Record<number, string>>, reviewer: (request: ModelRequest) => Answer) {
  const h = await start(
    {
      main: [delegates(Object.keys(work).map((goal) => ({ goal }))), 'done'],
      ...Object.fromEntries(Object.entries(work).map(([goal, own]) => [goal, [writes('f', lines(own)), 'ok']])),
      '*': reviewer,
    },
    { files: { f: lines({}), caller: 'calls f\n' }, settings: { mode: 'work-along' } },
  );
  await h.turn();
  const r = reviewing(h);
  return { h, r, changes: Object.keys(work).map((goal) => r.changeOf(goal)) };
}

test('the reviewer reads pending work in place, and each finding is placed as nearly as it can be', async () => {
  const { h, r, changes } = await pending({ a: { 2: 'by a' }, b: { 8: 'by b' } }, ({ step }) =>
    step === 0
      ? call('read_file', { path: 'f' })
      : answer(
          { path: './f', line: 8, endLine: 900, severity: 'high', text: 'On b' },
          { path: '/some/where/f', line: 1, endLine: 2, severity: 'medium', text: 'On a' },
          { path: 'b/f', line: 500, severity: 'low', text: 'Wrong line' },
          { path: '../../nowhere', line: 1, severity: 'low', text: 'Wrong path' },
          { path: 'caller', line: 1, severity: 'low', text: 'Forgotten' },
          { severity: 'low', text: 'No place' },
        ),
  );
  const asked = h.requestsOf('main').length;
  await h.finish('comments.review', { changes });
  const request = h.requestsOf('Review: 2 changes').at(-1);
  expect(request.last.text).toMatch(/by a[^]*by b/);
  expect(textOf(request)).toContain('+by b');
  expect(request.tools).not.toContain('write_file');
  expect([h.requestsOf('main').length, h.read('f'), h.run('Review: 2 changes').delivered]).toEqual([
    asked,
    lines({}),
    true,
  ]);

  const { findings, reviews } = await r.notes();
  expect(reviews).toMatchObject([{ found: 6 }]);
  expect(findings.map((each) => [h.journal.run(each.changeId).goal, each.path, each.quote])).toEqual([
    ['b', 'f', '8 | by b'],
    ['a', 'f', '1 | line 1\n2 | by a'],
    ['a', 'f', ''],
    ['a', '../../nowhere', ''],
    ['a', 'caller', '1 | calls f'],
    ['a', '', ''],
  ]);

  const [onB, onA, , , forgotten] = findings.map(({ id }) => ({ findingId: id }));
  await h.command('comments.dismiss', onA);
  for (const finding of [onB, onB, forgotten]) await h.command('comments.take', finding);
  const taken = await r.notes();
  expect(taken.findings.map(({ text }) => text)).toEqual(['Wrong line', 'Wrong path', 'No place']);
  expect(taken.comments.map(({ to, text }) => [h.journal.run(to).goal, text])).toEqual([
    ['b', 'On b'],
    ['a', 'Forgotten'],
  ]);
  await h.command('comments.remove', { commentId: taken.comments[1].id });
  await h.finish('comments.send');
  expect(h.requestsOf('b').at(-1).last.text).toContain(
    "8 | by b\nA reviewer's finding, which the user passes on: On b",
  );
  await h.command('comments.remove', { commentId: taken.comments[0].id });
  expect((await r.notes()).findings.map(({ text }) => text)).toEqual([
    'Wrong line',
    'Wrong path',
    'Forgotten',
    'No place',
  ]);
});

test('a path that no file could have does not cost the other findings', async () => {
  const paths = ['f/below', 'x'.repeat(5000), 'a\0b', '.git/config', '.'];
  const { h, r, changes } = await pending({ a: { 2: 'by a' } }, () =>
    answer(...paths.map((path) => ({ path, line: 1, severity: 'low', text: 'Odd' }))),
  );
  await h.finish('comments.review', { changes });
  expect((await r.notes()).findings.map(({ path, lines: on }) => [path, on])).toEqual(
    paths.map((path) => [path, null]),
  );
});

test('changes that conflict are each read by a reviewer of their own', async () => {
  const { h, r, changes } = await pending({ a: { 2: 'by a' }, b: { 2: 'by b' } }, ({ step }) =>
    step === 0 ? call('read_file', { path: 'f' }) : answer(),
  );
  h.setProject('setupCommand', 'echo installed > f');
  await h.finish('comments.review', { changes });
  for (const goal of ['a', 'b']) expect(h.requestsOf(`Review: ${goal}`).at(-1).last.text).toContain(`by ${goal}`);
  expect((await r.notes()).reviews).toMatchObject([{ found: 0 }, { found: 0 }]);
});

test('a review keeps to the limits and to Stop, and only one that answers replaces the earlier findings', async () => {
  let reply: Answer = answer({ path: 'f', line: 2, severity: 'low', text: 'Old' });
  const { h, r, changes } = await pending({ a: { 2: 'by a' } }, () => reply);
  h.set('delegation', { maxRunsPerTurn: 1 });
  await expect(h.command('comments.review', { changes })).rejects.toThrow('maxRunsPerTurn');
  h.set('delegation', { enabled: false });
  await expect(h.command('comments.review', { changes })).rejects.toThrow('Delegation is off');
  h.set('delegation', {});
  await h.finish('comments.review', { changes });
  const latest = async () => {
    const { reviews, findings } = await r.notes();
    return [h.journal.run(reviews[0].runId).state, findings.map(({ text }) => text)];
  };

  reply = 'It looks fine to me.';
  await h.finish('comments.review', { changes });
  expect(await latest()).toEqual(['failed', ['Old']]);

  reply = { hold: never };
  await h.command('comments.review', { changes });
  await expect(h.command('comments.review', { changes })).rejects.toThrow('already at work');
  await h.stop();
  expect(await latest()).toEqual(['aborted', ['Old']]);

  reply = answer();
  const asked = h.requestsOf('main').length;
  await h.resume('Review: a');
  expect([await latest(), h.requestsOf('main').length]).toEqual([['completed', []], asked]);
});

test('the discarded rest of a change is reviewed in place', async () => {
  const { h } = await pending({ a: { 1: 'part', 9: 'rest' } }, ({ step }) =>
    step === 0 ? call('read_file', { path: 'f' }) : answer(),
  );
  const { id, change } = h.run('a');
  const hunks = [{ oldStart: 1, oldLines: 4, newStart: 1, newLines: 4 }];
  const selection = { change: { base: change.base, result: change.result }, files: [{ path: 'f', hunks }] };
  await h.finish('landing.landSelected', { runId: id, selection });
  await h.discard('a');
  const { base, result } = h.run('a').change;
  await h.finish('comments.review', { changes: [{ id, runId: id, work: [{ runId: id, change: { base, result } }] }] });
  expect(h.requestsOf('Review: a').at(-1).last.text).toMatch(/part[^]*rest/);
});
