import { expect, test } from 'vitest';
import { gate } from '../../../e2e/model-server/server';
import { call, delegates, harness, isMain, textOf } from '../testing/harness';

const isSummary = ({ system }) => system.startsWith('You summarise');
const files = Object.fromEntries(
  [1, 2, 3, 4, 5, 6, 7, 8].map((n) => [`f${n}`, `page ${n} has some words\n`.repeat(400)]),
);
const huge = { model: { contextWindow: 1_000_000 }, settings: { context: { compactAtTokens: 16_000 } }, files };
/** Text of the model's own, which cannot be shed. */
const talks = (n) => ({ text: `step ${n} `.repeat(1200), ...call('glob', { pattern: `f${n}` }) });

test('old output is shed at the stated size, with no summary, and can be read again', async () => {
  let step = 0;
  const h = await harness((request) => {
    if (++step <= 8) return call('read_file', { path: `f${step}` });
    return step === 9 ? call('read_file', { path: /"(output:\w+)"/.exec(textOf(request))[1] }) : 'done';
  }, huge);
  await h.turn('Read them all');
  expect(h.server.requests.some(isSummary)).toBe(false);
  expect(Math.max(...h.server.requests.map(({ bytes }) => bytes))).toBeLessThan(16_000 * 4.5);
  const last = h.server.requests.at(-1);
  expect(last.first).toBe('Read them all');
  expect(last.messages[2].text).toContain('Left out to make room');
  expect(last.results[0]).toContain('page 1 has some words');
});

test("a summary keeps the current request and what was added to it, in the user's words, and not the first", async () => {
  let step = 0;
  const h = await harness(async (request) => {
    if (isSummary(request)) return 'notes';
    if (request.last.text.startsWith('OLD')) return 'Deleted.';
    if (++step === 2) await h.send('ALSO leave the drafts');
    return step <= 16 ? talks(step) : 'done';
  }, huge);
  await h.turn('OLD delete the drafts');
  await h.turn('NEW only read');
  expect(h.server.requests.filter(isSummary).length).toBeGreaterThan(1);
  expect(
    h.server.requests
      .at(-1)
      .messages.slice(0, 3)
      .map(({ text }) => text.split('\n').at(-1)),
  ).toEqual(['NEW only read', 'ALSO leave the drafts', 'notes']);
  expect(h.mainText()).not.toContain('OLD');
});

test('a long request is not what gets cut to make room', async () => {
  const request = `BEGIN ${'every word counts '.repeat(700)}END`;
  const reads = { calls: ['f1', 'f2', 'f3'].map((path) => ({ name: 'read_file', args: { path } })) };
  const h = await harness(({ step }) => (step ? 'done' : reads), { files, model: { contextWindow: 13_000 } });
  await h.turn(request);
  expect(h.mainText()).toContain('did not fit the context');
  expect(h.server.requests.at(-1).first).toBe(request);
});

test('a summary that fails says why, and is not paid for again at every step', async () => {
  let step = 0;
  const h = await harness((request) => {
    if (isSummary(request)) return { status: 400, error: 'No summaries today' };
    return ++step <= 10 ? talks(step) : 'done';
  }, huge);
  await h.turn();
  const tries = h.server.requests.filter(isSummary).length;
  const over = h.server.requests.filter((request) => !isSummary(request) && request.bytes > 16_000 * 4).length;
  expect(tries).toBeLessThan(over);
  expect(h.journal.all('warning').map(({ problem }) => problem.message)).toEqual(
    Array.from({ length: tries }, () => expect.stringMatching(/could not be summed up.*No summaries today/)),
  );
  expect(h.journal.all('main_ended').at(-1).outcome).toBe('answered');
});

test('/compact sums up the whole chat with the focus given, and answers nothing', async () => {
  const h = await harness((request) => (isSummary(request) ? 'notes' : 'Sawn.'));
  await expect(h.send('/compact')).rejects.toThrow('nothing to compact');
  await h.turn('Saw the oak');
  await h.turn('/compact keep the measurements');
  expect(h.server.requests).toHaveLength(2);
  expect(h.server.requests[1]).toMatchObject({
    system: expect.stringContaining('keep the measurements'),
    first: expect.stringMatching(/Saw the oak.*Sawn/s),
  });
  await expect(h.send('/compact')).rejects.toThrow('nothing to compact');
  await h.turn('Now sand it');
  expect(h.server.requests[2].messages.map(({ text }) => text.split('\n').at(-1))).toEqual(['notes', 'Now sand it']);
});

test.each([
  ['succeeds', { text: 'notes' }],
  ['fails', { status: 400, error: 'No' }],
])('a message that is sent during a /compact that %s is answered', async (_name, answer) => {
  const sent = gate();
  const h = await harness((request) => (isSummary(request) ? sent.promise.then(() => answer) : 'Sawn.'));
  await h.turn('Saw the oak');
  await h.send('/compact');
  await h.server.waitFor(isSummary);
  await expect(h.send('/compact')).rejects.toThrow('at work');
  await h.send('Now sand it');
  sent.open();
  await h.conversation.idle();
  expect(h.server.requests.at(-1).last.text).toBe('Now sand it');
  expect(h.mainText().includes('Saw the oak')).toBe(!answer.text);
});

test('a /compact that is stopped changes nothing, and a later one does not take up a stopped request', async () => {
  const h = await harness(() => 'Sawn.');
  await h.turn('Saw the oak');
  h.server.script = () => ({ hold: new Promise(() => {}) });
  for (const text of ['Burn it', '/compact']) {
    const count = h.server.requests.length;
    await h.send(text);
    await h.server.waitFor(() => h.server.requests.length > count);
    await h.stop();
  }
  expect(h.journal.all('compacted')).toEqual([]);
  h.server.script = () => 'notes';
  await h.turn('/compact');
  expect(h.server.requests.slice(3).map(isSummary)).toEqual([true]);
});

test('a summary from an earlier release, which left out the first request, still has that request before it', async () => {
  const h = await harness((request) => (isSummary(request) ? 'new notes' : 'Sawn.'));
  for (const text of ['Saw the oak', 'Sand it']) await h.turn(text);
  const { seq: upTo, reply } = h.journal.all('reply')[0];
  await h.act(() => h.journal.append({ type: 'compacted', runId: null, summary: 'notes', upTo, usage: reply.usage }));
  await h.turn('Oil it');
  expect(h.mainText()).toMatch(/^Saw the oak\n.*\nnotes\nSand it/);
  for (const text of ['/compact', 'Wax it']) await h.turn(text);
  expect(h.server.requests.find(isSummary).first).toContain('Saw the oak');
  expect(h.mainText()).not.toContain('Saw the oak');
});

test('an agent that cannot read an output again gets a summary, and no note that says to', async () => {
  let step = 0;
  const h = await harness((request) => {
    if (isSummary(request)) return 'notes';
    if (isMain(request)) return request.step ? 'done' : delegates([{ goal: 'a', tools: ['grep'] }]);
    return ++step <= 16 ? call('grep', { pattern: 'page' + ' ?'.repeat(step), path: 'f1' }) : 'done';
  }, huge);
  await h.turn();
  expect(h.server.requests.some(isSummary)).toBe(true);
  expect(h.server.requests.map(textOf).join()).not.toContain('Left out to make room');
});

test('a history that is counted at far more than its text, as with reasoning, is compacted all the same', async () => {
  let step = 0;
  const h = await harness((request) => {
    if (isSummary(request)) return 'notes';
    return ++step <= 4 ? { ...talks(step), usage: { input: request.bytes, output: 10 } } : 'done';
  }, huge);
  await h.turn();
  expect(h.server.requests.some(isSummary)).toBe(true);
});

test('/compact sums up a conversation that only strategies have answered, and leaves no question standing', async () => {
  const h = await harness((request) => (isSummary(request) ? 'notes' : 'A view.'));
  await h.turn('Oak or ash?', { strategy: 'council', agents: ['analyst', 'reviewer', 'visionary'] });
  await h.turn('/compact');
  expect(h.server.requests.find(isSummary).first).toContain('A view.');
  await expect(h.send('/compact')).rejects.toThrow('nothing to compact');
  await h.turn('Now sand it');
  expect(h.mainText()).not.toContain('Oak or ash?');
});
