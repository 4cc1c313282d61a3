import { mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { changesFiles } from '../../src-shared/settings/toolsets';
import { put } from '../tools/testing/workbench';
import { definition, newHome, SHIPPED } from './testing/home';

test('the ten built-ins install cleanly, and only three can change files', () => {
  const library = newHome().open(SHIPPED);
  library.installBuiltIns();
  const { agents, errors } = library.list(null);
  expect(agents.map(({ name }) => name).join(' ')).toBe(
    'analyst coordinator implementer judge researcher reviewer scout test-writer visionary writer',
  );
  expect([...errors, ...agents.flatMap(({ warnings }) => warnings)]).toEqual([]);
  const writers = agents.filter(({ tools }) => changesFiles(tools!));
  expect(writers.map(({ name }) => name)).toEqual(['implementer', 'test-writer', 'writer']);
});

test('an upgrade updates untouched built-ins, and respects changed and deleted ones', () => {
  const { shipped, dir, open } = newHome();
  const release = (names: string[], prompt: string) => {
    put(shipped, Object.fromEntries(names.map((name) => [`${name}.md`, definition('', prompt)])));
    open().installBuiltIns();
  };
  release(['changed', 'deleted', 'kept'], 'Old.');
  put(dir, { 'changed.md': definition('', 'Mine.'), 'own.md': definition('name: Clash', 'Mine.') });
  rmSync(join(dir, 'deleted.md'));
  release(['added', 'changed', 'clash', 'deleted', 'kept'], 'New.');

  const library = open();
  expect(library.list(null).agents.map(({ name, prompt, builtIn }) => [name, prompt, builtIn])).toEqual([
    ['added', 'New.', 'unchanged'],
    ['changed', 'Mine.', 'changed'],
    ['Clash', 'Mine.', null],
    ['kept', 'New.', 'unchanged'],
  ]);
  expect(library.builtIn('DELETED')?.prompt).toBe('New.');
  library.reset(join(dir, 'changed.md'));
  expect(library.find(null, 'changed')?.prompt).toBe('New.');
  expect(() => library.reset(join(dir, 'own.md'))).toThrow('not a built-in');
});

test('a damaged record of the built-ins restores and overwrites nothing', () => {
  const { shipped, dir, open } = newHome();
  put(shipped, { 'a.md': definition(''), 'b.md': definition('') });
  put(dir, { 'a.md': 'Mine.', '../built-ins.json': '{' });
  open().installBuiltIns();
  expect([readdirSync(dir), readFileSync(join(dir, 'a.md'), 'utf8')]).toEqual([['a.md'], 'Mine.']);
});

test("lists other products' agents with their source, and the project's own wins a name", () => {
  const { library, dir, project } = newHome();
  put(dir, { 'same.md': definition(''), 'team/deep/Mine.MD': definition('') });
  put(project, {
    '.app/agent/agents/x.md': definition('name: SAME'),
    '.claude/agents/a.md': definition(''),
    '.opencode/agents/b.md': definition(''),
    '.gemini/agents/c.md': definition(''),
    '.cursor/agents/d.md': definition(''),
    '.github/agents/e.agent.md': definition(''),
  });
  const { agents } = library.list(project);
  expect(agents.map(({ name, source }) => `${name}:${source}`).join(' ')).toBe(
    'a:claude b:opencode c:gemini d:cursor e:copilot Mine:user SAME:project',
  );
  expect(agents.at(-1)?.warnings).toEqual([expect.stringContaining(join(dir, 'same.md'))]);
  expect(library.list(null).agents.map(({ name }) => name)).toEqual(['Mine', 'same']);
});

test('bad files are named, litter is passed over, and the rest load', () => {
  const { library, dir, root } = newHome();
  put(dir, {
    'a.md': definition(''),
    'b.md': definition('name: A'),
    'bad.md': definition('tools: [x'),
    'huge.md': 'x'.repeat(300_000),
    'README.md': 'About this folder.',
    '._a.md': '\0',
    'a.md~': '',
  });
  symlinkSync('nowhere', join(dir, 'dangling.md'));
  symlinkSync('.', join(dir, 'again'));
  // The project is the home folder, so its folder of agents is also the user's.
  const { agents, errors } = library.list(root);
  expect(agents).toMatchObject([
    { name: 'a', source: 'user', warnings: [expect.stringContaining('b.md has the same')] },
  ]);
  expect(errors).toEqual([
    { path: join(dir, 'bad.md'), message: expect.stringMatching(/^Line 3: /) },
    { path: join(dir, 'dangling.md'), message: expect.stringContaining('leads nowhere') },
    { path: join(dir, 'huge.md'), message: expect.stringContaining('256 KB') },
  ]);
});

test("a project's link cannot make a prompt of a file outside it", () => {
  const { library, root, project } = newHome();
  put(root, { diary: 'Private.' });
  const link = join(project, '.claude/agents/a.md');
  mkdirSync(join(link, '..'), { recursive: true });
  symlinkSync(join(root, 'diary'), link);
  expect(library.list(project)).toEqual({
    agents: [],
    errors: [{ path: link, message: expect.stringContaining('leads out of the project') }],
  });
  expect(library.owns(project, link)).toBe(false);
});

test('an edit of the same size shows at once, and a definition in use stays as it was', () => {
  const { library, dir } = newHome();
  const seen = ['A', 'B', 'C'].map((prompt) => {
    put(dir, { 'a.md': definition('', prompt) });
    return library.find(null, 'a');
  });
  expect(seen.map((agent) => agent?.prompt)).toEqual(['A', 'B', 'C']);
});

test('watching notices a folder that did not exist', async () => {
  const { library, project } = newHome();
  const { promise, resolve } = Promise.withResolvers();
  using _watch = library.watch(project, () => resolve(library.find(project, 'a')?.prompt));
  put(project, { '.claude/agents/a.md': definition('', 'New.') });
  expect(await promise).toBe('New.');
});
