import { expect, test } from 'vitest';
import { gate } from '../../../e2e/model-server/server';
import { call, delegates, harness, never, textOf } from '../testing/harness';

const main = [delegates([{ goal: 'a' }]), 'done'];
const BOTH = 'Wrote the parser.\n\nAfter the follow-up “Add tests”:\n\nAdded tests.';

test('a follow-up adds to the summary, and the main agent hears what the user asked', async () => {
  const h = await harness({ main, a: ['Wrote the parser.', 'Added tests.', 'Added docs.'] });
  await h.turn();
  await h.message('a', 'Add tests');
  expect(h.run('a').summary).toBe(BOTH);
  expect(h.mainText()).toContain(
    `the user wrote directly to run ${h.run('a').id} (a), which acts on this itself: "Add tests"`,
  );
  expect(h.mainText()).toContain(BOTH);
  await h.message('a', 'Add docs');
  expect(h.run('a').summary).toBe(`${BOTH}\n\nAfter the follow-up “Add docs”:\n\nAdded docs.`);
});

test.each([
  ['while the answer is written adds to it', { text: 'Wrote the parser.' }, BOTH],
  ['in the middle of the work leaves one answer', call('glob', { pattern: '*' }), 'Added tests.'],
])('a Steer %s', async (_name, first, summary) => {
  const steered = gate();
  const h = await harness({ main, a: [{ ...first, hold: steered.promise }, 'Added tests.'] });
  await h.send();
  await h.requested('a');
  await h.command('run.message', { runId: h.run('a').id, text: 'Add tests' });
  steered.open();
  await h.conversation.idle();
  expect(h.run('a').summary).toBe(summary);
});

test('a follow-up that is stopped keeps the earlier summary', async () => {
  const h = await harness({ main, a: ['Wrote the parser.', { text: 'Half of', hold: never }] });
  await h.turn();
  await h.command('run.message', { runId: h.run('a').id, text: 'Add tests' });
  await h.shown('a', 'Half of');
  await h.stop();
  expect(h.run('a').summary).toBe(BOTH.replace('Added tests.', 'Half of'));
});

test('a summary that must satisfy a schema stays one JSON value', async () => {
  const task = { goal: 'a', outputSchema: { type: 'object' } };
  const h = await harness({ main: [delegates([task]), 'done'], a: ['{"n":1}', '{"n":2}'] });
  await h.turn();
  await h.message('a', 'Count again');
  expect(JSON.parse(h.run('a').summary)).toEqual({ n: 2 });
});

test("a Steer to a subagent's subagent reaches its parent and the main agent", async () => {
  const steered = gate();
  const scripts = { main, a: [delegates([{ goal: 'b' }]), 'led'], b: [{ text: 'one', hold: steered.promise }, 'two'] };
  const h = await harness(scripts, { settings: { delegation: { maxDepth: 2, toolsets: ['read', 'delegation'] } } });
  await h.send();
  await h.requested('b');
  await h.command('run.message', { runId: h.run('b').id, text: 'Use tabs' });
  steered.open();
  await h.conversation.idle();
  for (const heard of [h.mainText(), textOf(h.requestsOf('a').at(-1))]) expect(heard).toContain(': "Use tabs"');
});
