import { join } from 'node:path';
import { expect, test } from 'vitest';
import { call, delegates, harness, isMain, runs, textOf, writes } from '../../testing/harness';

const files = {
  'AGENTS.md': 'ROOT',
  'web/AGENTS.md': 'WEB @style.md',
  'web/style.md': 'STYLE',
  'web/ui/GEMINI.md': 'UI',
  'web/ui/a.ts': 'a',
  'api/CLAUDE.md': 'API',
  'api/a.py': 'a',
  '.claude/rules/python.md': '---\npaths: "**/*.py"\n---\nPYTHON',
};
const reads = (path: string) => call('read_file', { path });
const heard = (request) => textOf(request).match(/\b(ROOT|WEB|STYLE|UI|API|PYTHON)\b/g) ?? [];

test("a folder's instructions reach the agent that comes to it, once, and the prompt stays the same", async () => {
  const h = await harness(
    { main: [reads('web/ui/a.ts'), writes('web/b.ts', 'b'), runs('cd api && cat a.py'), 'done'] },
    { files },
  );
  await h.turn();
  const web = ['WEB', 'STYLE', 'UI'];
  expect(h.requestsOf('main').map(heard)).toEqual([[], web, web, [...web, 'API', 'PYTHON']]);
  expect(new Set(h.requestsOf('main').map(({ system }) => system)).size).toBe(1);
});

test('each subagent gets those of its own folder, before its first step if its task names it, and a sealed one gets none', async () => {
  const tasks = [
    { goal: 'Fix api/new.py.' },
    { goal: 'b' },
    { goal: 'c', tools: ['read'], sealed: true, files: ['api/a.py'], outputSchema: { type: 'number' } },
  ];
  const h = await harness(
    {
      main: [delegates(tasks), 'done'],
      b: [
        writes('new.txt', 'x'),
        () =>
          reads(
            join(h.engine.conversation(h.conversation.info().id).workspaces.get(h.run('b').id).dir, 'web/style.md'),
          ),
        'ok',
      ],
      c: [reads('api/a.py'), '1'],
      '*': ['ok'],
    },
    { files: { ...files, 'web/AGENTS.md': 'WEB', 'web/style.md': 'x' } },
  );
  await h.turn();
  const [first] = h.requestsOf('Fix api/new.py.');
  expect(heard(first)).toEqual(['API', 'PYTHON']);
  expect(h.requestsOf('b').map(heard)).toEqual([[], [], ['WEB']]);
  expect([first.system.includes('ROOT'), h.requestsOf('b')[0].system]).toEqual([true, first.system]);
  expect(h.requestsOf('c').map((request) => [heard(request), request.system.includes('ROOT')])).toEqual([
    [[], false],
    [[], false],
  ]);
  expect(heard(h.requestsOf('main').at(-1))).toEqual([]);
});

test('they are in every request after a compaction, once', async () => {
  let steps = 0;
  const h = await harness(
    (request) => {
      if (!isMain(request) || request.tools.length === 0) return 'A summary.';
      if (++steps === 1) return reads('api/a.py');
      return steps < 14
        ? { text: `${steps} ${'thoughts '.repeat(900)}`, ...call('glob', { pattern: `*.${steps}` }) }
        : 'done';
    },
    { files, settings: { context: { compactAtTokens: 12_000 } } },
  );
  await h.turn();
  expect(h.journal.all('compacted').filter(({ shed }) => !shed).length).toBeGreaterThan(0);
  const requests = h.requestsOf('main').filter(({ tools }) => tools.length > 0);
  expect(requests.slice(1).map(heard)).toEqual(Array(13).fill(['API', 'PYTHON']));
});

test('a fault is shown once in a conversation, and an edit holds from the next message', async () => {
  const h = await harness(() => 'ok', { files: { 'AGENTS.md': 'Old. @docs/gone.md' } });
  await h.turn();
  h.write({ 'AGENTS.md': 'New. @docs/gone.md' });
  await h.turn();
  expect(h.server.requests.map(({ system }) => /Old\.|New\./.exec(system)[0])).toEqual(['Old.', 'New.']);
  expect(h.journal.all('warning').map(({ problem }) => problem.message)).toEqual([
    'AGENTS.md: @docs/gone.md was not imported. There is no such file.',
  ]);
});
