import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { binOf, capture, ROOT } from './process.js';
import { scratch } from './testing/scratch';

/** A layer may import those in later rows. */
const LAYERS = [['app'], ['cli'], ['strategies'], ['orchestrator'], ['loop'], ['tools'], ['terminals', 'worktrees']];
const LEAVES = ['models', 'agents', 'storage'];
const HOMES = {
  electron: 'app',
  '@earendil-works/pi-ai': 'models',
  'node-pty': 'terminals',
  'simple-git': 'worktrees',
};

const rows = [...LAYERS, LEAVES];
const rank = (layer: string) => rows.findIndex((row) => row.includes(layer));

type Case = [folder: string, specifier: string, allowed: boolean];
const cases: Case[] = [
  ...rows.flat().flatMap((from): Case[] => [
    ...rows
      .flat()
      .filter((to) => to !== from)
      .map((to): Case => [`src-main/${from}`, `../${to}/x`, rank(to) > rank(from)]),
    ...Object.entries(HOMES).map(([library, home]): Case => [`src-main/${from}`, library, from === home]),
    [`src-main/${from}`, '../../src-shared/x', true],
    [`src-main/${from}/nested`, '../../../src-renderer/x', false],
  ]),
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

test('lint refuses every import that points the wrong way, and no other', () => {
  const root = scratch({
    '.oxlintrc.json': readFileSync(join(ROOT, '.oxlintrc.json'), 'utf8'),
    ...Object.fromEntries(
      cases.map(([folder, specifier], index) => [`${folder}/case-${index}.ts`, `export { x } from '${specifier}';\n`]),
    ),
  });
  const { stdout } = capture(process.execPath, [binOf('oxlint'), '--format=json'], { cwd: root });
  const { diagnostics } = JSON.parse(stdout) as { diagnostics: { code: string; filename: string }[] };
  const refused = diagnostics
    .filter(({ code }) => code.includes('no-restricted-imports'))
    .map(({ filename }) => Number(/case-(\d+)/.exec(filename)![1]));
  expect(cases.map(([folder, specifier], index) => [folder, specifier, !refused.includes(index)])).toEqual(cases);
});
