import { expect, test } from 'vitest';
import { call, delegates, harness, writes } from '../testing/harness';

test('a task with every field filled in is the plain task, and keeps its tools', async () => {
  const empty = { context: '', agent: '', systemPrompt: '', model: '', id: '', images: [], tools: [], skills: [] };
  const unset = { after: [], forEach: [], files: [], outputSchema: {}, sealed: false };
  const task = { goal: 'a', ...empty, ...unset, maxSteps: 0, timeoutSeconds: 0, attempts: 0 };
  const h = await harness({ main: [delegates([task], { background: null }), 'done'], a: [writes('a', 'x'), 'ok'] });
  await h.turn();
  expect(h.run('a')).toMatchObject({ state: 'completed', summary: 'ok' });
  expect(h.read('a')).toBe('x');
});

test('an empty newText deletes, and filled-in fields beside it change nothing', async () => {
  const edit = call('edit_file', { file_path: 'f', old_string: 'two ', new_string: '', edits: [], replace_all: false });
  const command = call('terminal', { command: 'cat f', job: 0, stop: false, timeoutSeconds: 0, background: false });
  const h = await harness({ main: [edit, command, 'done'] }, { files: { f: 'one two three' } });
  await h.turn();
  expect(h.server.requests.at(-1).results[0]).toContain('one three');
});

test('tagged reasoning is no part of a summary, and a call written as text does its work', async () => {
  const outputSchema = { type: 'object', required: ['n'] };
  const xml = '<function=write_file><parameter=path>a</parameter><parameter=content>1</parameter></function>';
  const h = await harness({
    main: [delegates([{ goal: 'a', outputSchema }, { goal: 'b' }]), 'done'],
    a: [xml, '<think>Hm.</think>{"n":1}'],
    b: ['<think>Hm.</think>'],
  });
  await h.turn();
  expect([h.run('a').summary, h.read('a'), h.run('b').state]).toEqual(['{"n":1}', '1', 'failed']);
});
