import { existsSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { read } from '../../worktrees/testing/world';
import { call, delegates, drive, harness, never, newChat, runs, writes } from '../testing/harness';
import { exportJson, exportMarkdown } from './export';

const upload = (name, content) => ({ name, data: Buffer.from(content).toString('base64') });
const PDF =
  '%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 200]/Contents 4 0 R/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n4 0 obj<</Length 40>>stream\nBT /F 12 Tf 20 100 Td (Invoice 42) Tj ET\nendstream endobj\ntrailer<</Root 1 0 R>>';

test('attached text, in any common encoding, and PDFs reach the model, and a subagent can read them unless it is sealed off', async () => {
  const reads = ({ first }) => call('read_file', { path: /output:\w+/.exec(h.mainText())[0], limit: first.length });
  const sealed = { goal: 'sealed', sealed: true, files: ['readme.md'], outputSchema: {} };
  const h = await harness({ main: [delegates([{ goal: 'open' }, sealed]), 'done'], '*': [reads, '{}'] });
  const uploads = [
    upload('a.txt', Buffer.from('\ufeffZoë', 'utf16le')),
    upload('b.csv', Buffer.from('café;1', 'latin1')),
    upload('c.pdf', PDF),
  ];
  await h.turn('look', { uploads });
  expect(h.requestsOf('main')[0].first).toMatch(/Zoë[^]*café;1[^]*Invoice 42/);
  expect(h.requestsOf('open')[1].results[0]).toContain('Zoë');
  expect(h.requestsOf('sealed')[1].results[0]).not.toContain('Zoë');
  expect(h.contents()).toEqual({ 'readme.md': 'hello\n' });
});

test('a file that cannot be taken is refused by name, and in a scratch folder each one is copied there', async () => {
  const h = await harness({ main: ['ok'] });
  const binary = upload('../data.bin', [0, 1, 2]);
  await expect(h.send('x', { uploads: [binary] })).rejects.toThrow('data.bin is not text');
  await expect(h.send('x', { uploads: [upload('bad.pdf', '%PDF-nonsense')] })).rejects.toThrow(
    'bad.pdf cannot be read',
  );
  await expect(h.send('x', { uploads: [upload('big.gif', `GIF8${'x'.repeat(4e6)}`)] })).rejects.toThrow(
    'big.gif is over 3.75 MB',
  );
  await expect(h.send('x'.repeat(1_000_001))).rejects.toThrow('1,000,000 characters');
  expect(h.journal.events).toEqual([]);

  const scratch = newChat(h.engine, null);
  await scratch.turn('x', { uploads: [binary, upload('n.txt', 'one'), upload('n.txt', 'two')] });
  expect((await scratch.command('archive.losses')).scratchFiles.toSorted()).toEqual([
    '_._data.bin',
    'n-2.txt',
    'n.txt',
  ]);
  expect(read(scratch.conversation.info().project, 'n-2.txt')).toBe('two');
});

test('a resent message replaces its turn and all after it for the model, keeps its attachments, and stays in the log', async () => {
  const h = await harness(({ last }) => (last.text === 'third' ? writes('x', 'x') : `re: ${last.text.split('\n')[0]}`));
  await h.turn('first');
  await h.turn('second', { uploads: [upload('a.txt', 'attached words')] });
  await h.turn('third');
  const replaces = h.journal.all('turn_started')[1].turnId;
  await h.turn('better', { replaces });
  const expected = [
    'first',
    're: first',
    expect.stringContaining('Files were not rewound'),
    expect.stringMatching(/^better[^]*attached words/),
  ];
  expect(h.server.requests.at(-1).messages.map(({ text }) => text)).toEqual(expected);
  await expect(h.send('again', { replaces })).rejects.toThrow('no longer part');

  await h.engine.close();
  const reopened = drive(h.start(), h.conversation.info().id);
  await reopened.turn('next');
  expect(h.server.requests.at(-1).messages.map(({ text }) => text)).toEqual([...expected, 're: better', 'next']);
  expect(exportMarkdown(reopened.journal, reopened.conversation.info())).toContain('re: second');
});

test("search finds titles, messages and subagents' words, and takes any query as text", async () => {
  const h = await harness({
    main: [delegates([{ goal: 'dig' }]), 'The Écluse is "fine" (100%)'],
    dig: ['found 数据库连接 in a_b'],
  });
  await h.turn('## Plan the **migration**, then wait. More words');
  const { log } = h.engine.services;
  const { id, title } = h.conversation.info();
  expect(title).toBe('Plan the migration, then wait.');
  h.conversation.update({ title: 'Renamed' });
  for (const query of ['MIGRAT', 'écluse fine', '"fine"', '(100%)', '数据', 'a_b in', 'renamed']) {
    expect(log.search(query), query).toMatchObject([{ conversationId: id }]);
  }
  for (const query of ['', 'migration OR x', 'NEAR(', 'a%b', '*****', "'; --", 'Evidence'])
    expect(log.search(query), query).toEqual([]);
  expect(log.search('数据库')).toMatchObject([{ runId: h.run('dig').id, excerpt: 'found 数据库连接 in a_b' }]);
});

test("an export holds every subagent's transcript, and the JSON holds the outputs that were cut", async () => {
  const h = await harness({
    main: [delegates([{ goal: 'dig' }]), 'done'],
    dig: [runs("echo '```'; seq 1 20000"), 'dug'],
  });
  await h.turn();
  expect(exportMarkdown(h.journal, h.conversation.info())).toMatch(
    /### User\n\ngo[^]*## Subagent worker: dig[^]*````\n```\n1\n[^]*dug/,
  );
  const { runs: exported, events, outputs } = JSON.parse(exportJson(h.journal, h.conversation.info()));
  expect([exported[0].summary, events.length]).toEqual(['dug', h.journal.events.length]);
  expect(Object.values(outputs)).toEqual([expect.stringContaining('\n10000\n')]);
});

test('deleting a conversation stops it and removes its log and scratch folder, and never a project', async () => {
  const h = await harness({ main: [{ text: 'needle', hold: never }] });
  const scratch = newChat(h.engine, null);
  await Promise.all([h.send('needle'), scratch.send('needle')]);
  await h.server.waitFor(() => h.server.requests.length === 2);
  for (const { conversation } of [h, scratch]) await h.engine.delete(conversation.info().id);
  expect([h.engine.services.log.conversations(), h.engine.services.log.search('needle')]).toEqual([[], []]);
  expect([existsSync(scratch.conversation.info().project), h.read('readme.md')]).toEqual([false, 'hello\n']);
});

test('AGENTS.md, or else CLAUDE.md, reaches the main agent and its subagents, and a link out of the project does not', async () => {
  const files = { 'AGENTS.md': 'Use tabs.', 'CLAUDE.md': 'Shadowed.', 'sub/CLAUDE.md': 'No semicolons.' };
  const h = await harness({ main: [delegates([{ goal: 'a', tools: ['read'] }]), 'done'], a: ['ok'] }, { files });
  writeFileSync(join(h.machine.user, 'private.md'), 'Private.');
  if (process.platform !== 'win32') symlinkSync(join(h.machine.user, 'private.md'), join(h.dir, 'sub', 'AGENTS.md'));
  await newChat(h.engine, join(h.dir, 'sub')).turn();
  for (const goal of ['main', 'a']) {
    expect(h.requestsOf(goal)[0].system).toContain('Use tabs.\n\nNo semicolons.');
    expect(h.requestsOf(goal)[0].system).not.toMatch(/Shadowed|Private/);
  }
});
