import { expect, test } from 'vitest';
import { gate } from '../../../e2e/model-server/server';
import { lines } from '../../worktrees/testing/world';
import { delegates, drive, textOf, writes } from '../testing/harness';
import { reviewing, start } from './testing/reviewing';

const files = { f: lines({}) };
const WORK_ALONG = { mode: 'work-along' };
const one = [delegates([{ goal: 'a' }]), 'done'];

test('a line belongs to the agent that wrote or removed it, and otherwise to the main agent', async () => {
  const byMain = lines({ 2: 'main' });
  const byA = `new first\n${lines({ 2: 'main', 5: 'a', 6: 'a too' })}`;
  const byB = byA.replace('a too\n', 'b\n').replace('line 9\n', '');
  const h = await start(
    {
      main: [writes('f', byMain), delegates([{ goal: 'a' }]), delegates([{ goal: 'b' }]), 'done'],
      a: [writes('f', byA), 'ok'],
      b: [writes('f', byB), 'ok'],
    },
    { files },
  );
  await h.turn();
  const r = reviewing(h);
  for (const change of [r.total(), r.changeOf('b')]) {
    const authors = await Promise.all([1, 2, 3, 6, 7].map((line) => r.author(change, 'f', line)));
    expect(authors).toEqual(['a', 'main', 'main', 'a', 'b']);
  }
  expect(await r.author(r.total(), 'f', 9, 9, 'old')).toBe('b');
  expect(await r.author(r.changeOf('b'), 'f', 6, 6, 'old')).toBe('a');
  // In a range, the lines that the shown diff changes count before those around them.
  expect(await r.author(r.changeOf('b'), 'f', 1, 7)).toBe('b');
  expect(await r.author(r.total(), 'f', 1, 7)).toBe('a');
});

test('each agent gets one message with its comments and the code, once, and unsent comments outlast a restart', async () => {
  const h = await start(
    {
      main: [
        delegates([
          { goal: 'a', id: 'a' },
          { goal: 'b', after: ['a'] },
        ]),
        'done',
      ],
      a: [writes('f', lines({ 3: 'by a', 4: 'also a' })), 'ok'],
      b: [writes('f', lines({ 3: 'by a', 4: 'also a', 6: 'by b' })), 'ok'],
    },
    { files, settings: WORK_ALONG },
  );
  await h.turn();
  const first = reviewing(h);
  const shown = first.changeOf('b');
  await first.comment('Second for a', shown, 'f', 4);
  await first.comment('First for a', shown, 'f', 3, 4);
  const edited = await first.comment('A draft', shown, 'f', 6);
  await first.comment('/compact @reviewer <b>$(x)</b>', shown, 'f', 8);
  await h.command('comments.remove', { commentId: await first.comment('Never mind', shown, 'f', 6) });
  await h.command('comments.edit', { commentId: edited, text: 'For b' });
  await h.engine.close();

  const again = drive(h.start(), h.journal.conversationId);
  expect(await Promise.all([again.command('comments.send'), again.command('comments.send')])).toEqual([[], []]);
  await again.conversation.idle();
  const sent = again.journal.all('message').filter(({ comments }) => comments);
  expect(sent.map(({ runId, text }) => [runId && again.journal.run(runId).goal, text])).toEqual([
    [null, 'f:8: /compact @reviewer <b>$(x)</b>'],
    ['a', 'f:3-4: First for a\n\nf:4: Second for a'],
    ['b', 'f:6: For b'],
  ]);
  expect(textOf(h.requestsOf('a').at(-1))).toMatch(/## 1\. f:3-4\n.*\n3 \| by a\n4 \| also a\nComment: First for a/);
  expect(textOf(h.requestsOf('b').at(-1))).not.toContain('Comment: First for a');
  expect(h.mainText()).toMatch(/which has not landed.*\n8 \| line 8\nComment: \/compact @reviewer/);
  expect((await reviewing(again).notes()).comments.map(({ isSent }) => isSent)).toEqual([true, true, true, true]);
  await expect(again.command('comments.edit', { commentId: edited, text: 'x' })).rejects.toThrow('has been sent');
});

test.each([
  ['alone', false],
  ['with its parent', true],
])('a nested run that gets a comment %s has its own lines before they have landed', async (_name, withParent) => {
  const h = await start(
    {
      main: [delegates([{ goal: 'p' }]), 'done'],
      p: [writes('p.txt', 'p\n'), delegates([{ goal: 'c' }]), 'ok'],
      c: [
        writes('c.txt', 'first\n'),
        'ok',
        { calls: [{ name: 'edit_file', args: { path: 'c.txt', oldText: 'first', newText: 'second' } }] },
        'fixed',
      ],
    },
    { settings: { ...WORK_ALONG, delegation: { maxDepth: 2 } } },
  );
  await h.turn();
  const r = reviewing(h);
  expect([await r.author(r.changeOf('p'), 'p.txt', 1), await r.author(r.changeOf('p'), 'c.txt', 1)]).toEqual([
    'p',
    'c',
  ]);
  await r.comment('Say second', r.changeOf('p'), 'c.txt', 1);
  if (withParent) await r.comment('Why?', r.changeOf('p'), 'p.txt', 1);
  await h.finish('comments.send');
  await h.land(['p', 'c'].filter((goal) => h.run(goal).landing.state === 'pending'));
  expect([h.read('p.txt'), h.read('c.txt')]).toEqual(['p\n', 'second\n']);
});

test('a run that is at work reads its comments before its next step', async () => {
  const working = gate();
  const h = await start(
    { main: one, a: [writes('f', lines({ 3: 'a' })), 'ok', { text: 'more', hold: working.promise }, 'read it'] },
    { files, settings: WORK_ALONG },
  );
  await h.turn();
  const r = reviewing(h);
  await r.comment('Rename this', r.changeOf('a'), 'f', 3);
  await h.command('run.message', { runId: h.run('a').id, text: 'Go on' });
  await h.requested('a', 2);
  expect(await h.command('comments.send')).toEqual([]);
  working.open();
  await h.conversation.idle();
  expect(h.requestsOf('a').at(-1).last.text).toContain('Comment: Rename this');
  expect(h.run('a').spans).toHaveLength(2);
});

test('comments that their author cannot take stay unsent with the cause, and go once it can', async () => {
  const h = await start({ main: one, a: [writes('f', lines({ 3: 'a' })), 'ok'] }, { files, settings: WORK_ALONG });
  await h.turn();
  const r = reviewing(h);
  await r.comment('For a', r.changeOf('a'), 'f', 3);
  const refusedFor = async (cause: string) => {
    const problem = expect.objectContaining({ message: expect.stringContaining(cause) });
    expect(await h.command('comments.send')).toEqual([{ to: h.run('a').id, problem }]);
  };
  h.set('delegation', { budgetTokens: 1 });
  await refusedFor('budgetTokens');
  h.set('delegation', { enabled: false });
  await r.comment('For main', r.changeOf('a'), 'f', 1);
  await refusedFor('Delegation is off');
  await h.conversation.idle();
  expect((await r.notes()).comments.map(({ isSent }) => isSent)).toEqual([false, true]);

  h.set('delegation', {});
  h.setProject('landing', { verifyCommand: 'sleep 600' });
  const landing = Promise.allSettled([h.command('landing.land', { runIds: [h.run('a').id] })]);
  await h.until(() => h.run('a').verifying);
  await refusedFor('is landing now');
  await h.stop();
  await landing;
  h.setProject('landing', {});
  await h.finish('comments.send');
  expect(textOf(h.requestsOf('a').at(-1)).match(/Comment: For a/g)).toHaveLength(1);
});

test('a sealed run is sent no comment, and the comment can be given to another agent', async () => {
  const sealed = { goal: 's', sealed: true, files: ['f'], outputSchema: { type: 'object' } };
  const h = await start(
    { main: [delegates([{ goal: 'a' }, sealed]), 'done'], a: [writes('g', 'one\n'), 'ok'], s: ['{}'] },
    { files, settings: WORK_ALONG },
  );
  await h.turn();
  const r = reviewing(h);
  const commentId = await r.comment('Hm', r.changeOf('a'), 'g', 1);
  await h.command('comments.edit', { commentId, to: h.run('s').id });
  expect(await h.command('comments.send')).toMatchObject([{ problem: { message: expect.stringContaining('sealed') } }]);
  await h.command('comments.edit', { commentId, to: null });
  await h.finish('comments.send');
  expect([h.requestsOf('s').length, h.mainText()]).toEqual([1, expect.stringContaining('1 | one\nComment: Hm')]);
});

test('a comment on lines that do not exist, or for a run that does not, is refused', async () => {
  const h = await start({ main: one, a: [writes('g', 'one\n'), 'ok'] }, { settings: WORK_ALONG });
  await h.turn();
  const r = reviewing(h);
  const on = await r.linesOf(r.changeOf('a'), 'g', 1);
  const add = (rest: object) => h.command('comments.add', { commentId: 'c', changeId: 'x', on, text: 'Hm', ...rest });
  await expect(r.comment('Hm', r.changeOf('a'), 'g', 1, 2)).rejects.toThrow('g has no line 2');
  await expect(r.comment(' ', r.changeOf('a'), 'g', 1)).rejects.toThrow('write something first');
  await expect(add({ to: 'nobody' })).rejects.toThrow('no run with the id');
  await expect(add({ on: { ...on, lines: { ...on.lines, blob: '--help' } } })).rejects.toThrow('is not the id');
  expect((await r.notes()).comments).toEqual([]);
});

test('the next look shows only the rework, and comments follow their lines', async () => {
  const reworked = `top\n${lines({ 3: 'kept', 7: 'better' })}`;
  const h = await start(
    { main: one, a: [writes('f', lines({ 3: 'kept', 7: 'poor' })), 'ok', writes('f', reworked), 'ok'] },
    { files, settings: WORK_ALONG },
  );
  await h.turn();
  const r = reviewing(h);
  expect(await r.look(r.changeOf('a'))).toBeNull();
  await r.comment('Why?', r.changeOf('a'), 'f', 2, 3);
  await r.comment('Do better', r.changeOf('a'), 'f', 6, 8);
  await h.finish('comments.send');

  const rework = ['+top', '-poor', '+better'];
  expect(await r.look(r.changeOf('a'))).toEqual({ isNew: true, lines: rework });
  await h.land(['a']);
  expect(await r.look(r.changeOf('a'))).toEqual({ isNew: false, lines: rework });
  expect(h.journal.all('change_seen')).toHaveLength(2);
  const to = await r.folder.blobAt(h.run('a').change.result, 'f');
  const moves = (await r.notes()).comments.map((comment) => ({ lines: comment.lines, to }));
  expect(await h.command('comments.follow', { moves })).toEqual([{ start: 3, end: 4 }, null]);
});

test("when the base has moved, others' lines are not shown as rework", async () => {
  const settled = lines({ 1: 'user alone', 5: 'both', 9: 'a alone' });
  const h = await start(
    { main: one, a: [writes('f', lines({ 5: 'a', 9: 'a alone' })), 'ok', writes('f', settled), 'settled'] },
    { files, settings: WORK_ALONG },
  );
  await h.turn();
  const r = reviewing(h);
  await r.look(r.changeOf('a'));
  h.write({ f: lines({ 1: 'user alone', 5: 'user' }), other: 'by the user\n' });
  await h.land(['a']);
  expect(h.run('a').returned.conflict).toBe(1);
  expect((await r.look(r.changeOf('a'))).lines).toEqual(['-user', '+both']);
});

test('after work has landed, the next look shows the follow-up alone', async () => {
  const h = await start(
    {
      main: [...one, writes('m', 'main\n'), 'done'],
      a: [writes('f', lines({ 3: 'a' })), 'ok', writes('f', lines({ 7: 'more' })), 'ok'],
    },
    { files },
  );
  await h.turn();
  const r = reviewing(h);
  await r.look(r.changeOf('a'));
  await r.look(r.total());
  h.write(files);
  await h.message('a', 'More');
  expect((await r.look(r.changeOf('a'))).lines).toEqual(['-line 7', '+more']);
  expect((await r.look(r.total())).lines).toEqual(['-line 7', '+more', '+main']);
});
