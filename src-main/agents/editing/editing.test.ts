import { lstatSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { put } from '../../tools/testing/workbench';
import { checkAgent } from '../parsing/parse';
import { definition, newHome } from '../testing/home';
import { applyFields } from './apply-fields';

test('a round trip through the form keeps comments, unknown fields and line ends', () => {
  const { library, dir } = newHome();
  const path = join(dir, 'a.md');
  const header = '# Ours\ntools: Read, Grep\nmaxTurns: 5\ntimeoutMs: 1000\ntemperature: 0.2\ncolor: red';
  put(dir, { 'a.md': definition(header).replaceAll('\n', '\r\n') });
  const { text, version } = library.read(path);
  const agent = library.find(null, 'a')!;
  expect(library.applyFields(text, agent, path)).toBe(text);

  const edited = library.applyFields(
    text,
    { ...agent, maxSteps: 9, timeoutSeconds: 30, color: null, prompt: 'New.' },
    path,
  );
  expect(library.save(path, edited, version)).toBe(true);
  const expected = definition('# Ours\ntools: Read, Grep\nmaxTurns: 9\ntemperature: 0.2\ntimeoutSeconds: 30', 'New.');
  expect(readFileSync(path, 'utf8')).toBe(expected.replaceAll('\n', '\r\n'));
  expect(readdirSync(dir)).toEqual(['a.md']);
});

test('JSON front matter stays JSON', () => {
  expect(applyFields('```json\n{"x": [1]}\n```\nGo.', { color: 'red' })).toBe(
    '```json\n{\n  "x": [\n    1\n  ],\n  "color": "red"\n}\n```\nGo.',
  );
});

test('whatever a form sets is what the file then says', () => {
  const pieces = ['a', ' ', ': ', '\n', '\n---\n', '"', "'", ' #', '*', 'é', '\ntools: bash\n', '<example>', '\\'];
  const words = fc.string({ unit: fc.constantFrom(...pieces) }).map((text) => `a${text}z`);
  const fields = fc.record({
    name: fc.constantFrom('a', '007', 'true'),
    description: words,
    prompt: words,
    models: fc.subarray(['low', 'a/b:c']),
    tools: fc.option(fc.subarray(['grep', 'terminal', 'mcp:a'])),
    maxSteps: fc.option(fc.integer({ min: 1 })),
    color: fc.constantFrom(null, '#aa00ff'),
  });
  const start = fc.constantFrom('', '---\n---\n', definition('Tools: Bash'), '```json\n{"tools": ["bash"]}\n```\n');
  fc.assert(
    fc.property(start, fields, (text, set) => {
      expect(checkAgent(applyFields(text, set), 'a.md')).toMatchObject({ agent: { ...set } });
    }),
    { seed: 8, numRuns: 300 },
  );
});

test('saving notices an outside edit or a deletion, and writes nothing', () => {
  const { library, dir } = newHome();
  const path = join(dir, 'a.md');
  put(dir, { 'a.md': 'One.' });
  const { version } = library.read(path);
  put(dir, { 'a.md': 'Two.' });
  expect(library.save(path, 'Mine.', version)).toBe(false);
  expect(readFileSync(path, 'utf8')).toBe('Two.');
  rmSync(path);
  expect(library.save(path, 'Mine.', version)).toBe(false);
  expect(readdirSync(dir)).toEqual([]);
});

test('saving a linked file keeps the link', () => {
  const { library, root, dir } = newHome();
  put(root, { 'dotfiles/a.md': 'One.', '.app/agent/agents/b.md': 'B.' });
  const path = join(dir, 'a.md');
  symlinkSync(join(root, 'dotfiles/a.md'), path);
  library.save(path, 'Two.', library.read(path).version);
  expect([lstatSync(path).isSymbolicLink(), readFileSync(join(root, 'dotfiles/a.md'), 'utf8')]).toEqual([true, 'Two.']);
});

test('creating never takes a name or a file that is in use', () => {
  const { library, dir, project } = newHome();
  put(dir, { 'broken.md': '---' });
  put(project, { '.claude/agents/theirs.md': definition('') });
  const create = (name: string) => library.create(project, definition(`name: ${name}`));
  expect(create('New')).toBe(join(dir, 'new.md'));
  for (const name of ['NEW', 'theirs', 'broken', '../up', 'nul']) expect(() => create(name)).toThrow(/name/);
  expect(readdirSync(dir)).toEqual(['broken.md', 'new.md']);
  expect(readFileSync(join(dir, 'broken.md'), 'utf8')).toBe('---');
});

test("a duplicate goes in the user's folder under a free name, with its restrictions", () => {
  const { library, dir, project } = newHome();
  put(project, { '.cursor/agents/a.md': definition('readonly: true') });
  const first = library.duplicate(project, join(project, '.cursor/agents/a.md'));
  expect([first, library.duplicate(project, first)]).toEqual([join(dir, 'a-copy.md'), join(dir, 'a-copy-2.md')]);
  expect(library.find(null, 'a-copy-2')?.disallowedTools).toContain('terminal');
});

test('owns only its own files, broken ones too', () => {
  const { library, dir, home } = newHome();
  put(dir, { 'broken.md': '---', '../other.md': '' });
  const paths = [join(dir, 'broken.md'), `${dir}/../other.md`, join(home, 'settings.json'), dir];
  expect(paths.map((path) => library.owns(null, path))).toEqual([true, false, false, false]);
});
