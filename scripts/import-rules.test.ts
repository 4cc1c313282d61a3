import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { binOf, capture, ROOT } from './process.js';
import { scratch } from './testing/scratch';

/** A layer may import the layers in later rows. */
const LAYERS = [
  ['app'],
  ['cli'],
  ['commands'],
  ['strategies'],
  ['orchestrator'],
  ['loop'],
  ['tools'],
  ['workspaces'],
  ['terminals', 'worktrees'],
];
const LEAVES = ['models', 'agents', 'skills', 'storage'];
const HOMES = {
  electron: 'app',
  '@earendil-works/pi-ai': 'models',
  'node-pty': 'terminals',
  'simple-git': 'worktrees',
  undici: 'common',
};

const rows = [...LAYERS, LEAVES];
const rank = (layer: string) => rows.findIndex((row) => row.includes(layer));

function mayImport(from: string, to: string): boolean {
  // Skills are written in the format of agent files, so those two leaves share their code.
  if ([from, to].every((layer) => layer === 'agents' || layer === 'skills')) return true;
  // The command line takes a text helper from agents, and reaches all else through the door.
  if (from === 'cli') return to === 'agents';
  if (from === 'app' && ['strategies', 'orchestrator', 'loop'].includes(to)) return false;
  return rank(to) > rank(from);
}

type Case = [folder: string, specifier: string, allowed: boolean];
const cases: Case[] = [
  ...rows.flat().flatMap((from): Case[] => [
    ...rows
      .flat()
      .filter((to) => to !== from)
      .map((to): Case => [`src-main/${from}`, `../${to}/x`, mayImport(from, to)]),
    ...Object.entries(HOMES).map(([library, home]): Case => [`src-main/${from}`, library, from === home]),
    [`src-main/${from}`, '../../src-shared/x', true],
    [`src-main/${from}/nested`, '../../../src-renderer/x', false],
  ]),
  ['src-main/cli', '../commands/door', true],
  ['src-main/cli', '../../src-shared/commands/x', true],
  ['src-main/common/http', 'undici', true],
  ['src-main/tools/files', 'node:fs/promises', false],
  ['src-main/tools/files', '../../workspaces/local/x', false],
  ['src-main/tools/files', '../../workspaces/workspace', true],
  ['src-main/tools/files', '../../orchestrator/x', false],
  ['src-main/tools/documents', 'node:child_process', false],
  ['src-renderer/chat', '../../src-shared/x', true],
  ['src-renderer/chat', '../../src-main/storage/x', false],
  ['src-renderer/chat', 'node:fs', false],
  ['src-renderer/chat', 'electron', false],
  ['src-preload', 'electron', true],
  ['src-preload', '../src-main/app/x', false],
  ['src-shared', 'zod', true],
  ['src-shared', './x', true],
  ['src-shared/log', '../settings/x', true],
  ['src-shared', 'node:fs', false],
  ['src-shared', '../src-main/storage/x', false],
];

/** Returns the files in which the project's lint finds this rule broken. */
function breaking(rule: string, files: Record<string, string>): string[] {
  const root = scratch({ '.oxlintrc.json': readFileSync(join(ROOT, '.oxlintrc.json'), 'utf8'), ...files });
  const { stdout } = capture(process.execPath, [binOf('oxlint'), '--format=json'], { cwd: root });
  const { diagnostics } = JSON.parse(stdout) as { diagnostics: { code: string; filename: string }[] };
  return diagnostics.filter(({ code }) => code.includes(rule)).map(({ filename }) => filename);
}

test('lint refuses every import that points the wrong way, and no other', () => {
  const files = Object.fromEntries(
    cases.map(([folder, specifier], index) => [`${folder}/case-${index}.ts`, `export { x } from '${specifier}';\n`]),
  );
  const refused = breaking('no-restricted-imports', files).map((path) => Number(/case-(\d+)/.exec(path)![1]));
  expect(cases.map(([folder, specifier], index) => [folder, specifier, !refused.includes(index)])).toEqual(cases);
});

test('lint refuses a cycle that closes only through types', () => {
  const refused = breaking('no-cycle', {
    'a.ts': "import type { B } from './b';\nexport interface A { b: B }\n",
    'b.ts': "import type { A } from './a';\nexport interface B { a: A }\n",
    'c.ts': "import type { A } from './a';\nexport interface C { a: A }\n",
  });
  expect(refused.toSorted()).toEqual(['a.ts', 'b.ts']);
});
