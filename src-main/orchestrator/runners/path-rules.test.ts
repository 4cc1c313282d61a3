import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { definition } from '../../agents/testing/home';
import { call, delegates, harness, writes } from '../testing/harness';

const RULES = `tools: {task: true, bash: false}
permission:
  read: {"*.key": deny}
  edit: {"**/*.env": deny, "certs/*": deny, "certs/notes.md": allow}`;
const files = { '.opencode/agents/shed.md': definition(RULES), 'certs/a.pem': 'old', 'a.key': 'PRIVATE' };

test("an OpenCode agent edits all but the paths that it is denied, under any of a file's names", async () => {
  const steps = [
    writes('src/a.txt', 'new'),
    writes('certs/notes.md', 'new'),
    writes('src/../certs/deep/b.pem', 'new'),
    writes('.ENV', 'new'),
    call('edit_file', { path: 'link', oldText: 'old', newText: 'new' }),
    call('read_file', { path: 'a.key' }),
    call('read_file', { path: 'certs/a.pem' }),
  ];
  const h = await harness({ tidy: [...steps, 'done'], main: ['ok'] }, { files });
  symlinkSync('certs/a.pem', join(h.dir, 'link'));
  await h.turn('@shed tidy');
  expect(
    h
      .requestsOf('tidy')
      .slice(1)
      .map(({ last }) => last.text),
  ).toEqual([
    expect.stringContaining('Created src/a.txt'),
    expect.stringContaining('Created certs/notes.md'),
    expect.stringContaining('may not edit certs/deep/b.pem, by its rule for "certs/*"'),
    expect.stringContaining('may not edit .ENV'),
    expect.stringContaining('may not edit certs/a.pem'),
    expect.stringContaining('may not read a.key'),
    expect.stringContaining('old'),
  ]);
  expect([h.read('src/a.txt'), h.read('certs/a.pem')]).toEqual(['new', 'old']);
});

test("an agent's path rules also hold for the subagents that it starts", async () => {
  const h = await harness(
    { tidy: [delegates([{ goal: 'help' }]), 'done'], help: [writes('certs/a.pem', 'new'), 'could not'], main: ['ok'] },
    { files, settings: { delegation: { maxDepth: 2 } } },
  );
  await h.turn('@shed tidy');
  expect(h.requestsOf('help')[1].last.text).toContain('The agent shed may not edit certs/a.pem');
  expect(h.read('certs/a.pem')).toBe('old');
});

test('an agent with a list of agents starts those, and no other', async () => {
  const tries = [{ goal: 'any' }, { goal: 'other', agent: 'scout' }, { goal: 'help', agent: 'Test Runner' }];
  const h = await harness(
    { lead: [...tries.map((task) => delegates([task])), 'done'], '*': ['ok'] },
    {
      files: {
        '.github/agents/boss.agent.md': definition("tools: [agent, read]\nagents: ['Test Runner']"),
        '.github/agents/runner.agent.md': definition('name: Test Runner'),
      },
      settings: { delegation: { maxDepth: 2 } },
    },
  );
  await h.turn('@boss lead');
  expect(h.all().map(({ agent }) => agent.name)).toEqual(['boss', 'Test-Runner']);
  expect(h.requestsOf('lead')[1].last.text).toContain('agent must be one of: Test-Runner');
});
