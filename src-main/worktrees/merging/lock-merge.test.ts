import { expect, test } from 'vitest';
import { conflictOf, land, opened, read, undo, work, write } from '../testing/world';
import { lostVersions } from './lock-versions';

type Versions = Record<string, string>;
const each = (entry: (name: string, version: string) => string) => (versions: Versions) =>
  Object.entries(versions)
    .map(([name, version]) => entry(name, version))
    .join('');
const keyed = (versions: Versions, before = '') =>
  Object.fromEntries(Object.entries(versions).map(([name, version]) => [before + name, { version, license: 'MIT' }]));
const json = (value: object) => `${JSON.stringify(value, null, 2)}\n`;
const npm = (versions: Versions) => json({ lockfileVersion: 3, packages: keyed(versions, 'node_modules/') });
const toml = each((name, version) => `[[package]]\nname = "${name}"\nversion = "${version}"\n\n`);

test.each<[string, (versions: Versions) => string]>([
  ['package-lock.json', npm],
  ['npm-shrinkwrap.json', (versions) => json({ lockfileVersion: 1, dependencies: keyed(versions) })],
  ['pnpm-lock.yaml', each((name, version) => `  '${name}@${version}':\n    resolution: {integrity: x}\n\n`)],
  ['pnpm-lock.yaml', each((name, version) => `  /${name}/${version}:\n    dev: false\n\n`)],
  ['yarn.lock', each((name, version) => `"${name}@^1", "${name}@*":\n  version "${version}"\n\n`)],
  ['yarn.lock', each((name, version) => `"${name}@npm:^1":\r\n  version: ${version}\r\n\r\n`)],
  ['bun.lock', each((name, version) => `    "${name}": ["${name}@${version}", "", {}, "sha512-x"],\n\n`)],
  ['Cargo.lock', toml],
  ['uv.lock', toml],
  ['poetry.lock', toml],
  ['Pipfile.lock', (versions) => json({ default: keyed(versions) })],
  ['Gemfile.lock', each((name, version) => `    ${name} (${version})\n      other (>= 1)\n`)],
  [
    'composer.lock',
    (versions) => json({ packages: Object.entries(versions).map(([name, version]) => ({ name, version })) }),
  ],
])('an upgrade or a new package that is missing from %s is named', (path, lock) => {
  const base = lock({ '@s/a': '1.0.0', z: '1.0.0' });
  const side = { '@s/a': '1.0.9', n: '2.0.0', z: '1.0.0' };
  expect(lostVersions(path, base, lock(side), lock({ ...side, z: '1.0.9' }))).toEqual([]);
  expect(lostVersions(path, base, lock(side), base)).toEqual(['@s/a', 'n']);
});

const START = { a: '1', m: '1', z: '1' };
async function bothUpgrade(user: Versions, agent: Versions) {
  const made = opened({ 'package-lock.json': npm(START) });
  const change = await work(made.project, { 'package-lock.json': npm({ ...START, ...agent }), 'code.js': 'new' });
  write(made.dir, { 'package-lock.json': npm({ ...START, ...user }) });
  const rebuildsAs = (versions: Versions) => async (tree: string) =>
    (await work(made.project, { 'package-lock.json': npm(versions) }, tree)).result;
  return { ...made, change, rebuildsAs, lock: () => read(made.dir, 'package-lock.json') };
}
const leavesAsItIs = async (tree: string) => tree;

test('upgrades that only the lock file records both land, or the one that rebuilding loses is a conflict', async () => {
  const { project, change, rebuildsAs, lock } = await bothUpgrade({ a: '2' }, { z: '2' });
  const { detail } = await conflictOf(project, change, { regenerate: rebuildsAs({ ...START, a: '2' }) });
  expect(detail).toContain('rebuilding it would lose the change to z.');
  await land(project, change, { regenerate: leavesAsItIs });
  expect(lock()).toBe(npm({ a: '2', m: '1', z: '2' }));
});

test('two upgrades of one package are a conflict, and a side decides only that package', async () => {
  const { project, change, lock } = await bothUpgrade({ a: '2', m: '2' }, { m: '3', z: '3' });
  expect(await conflictOf(project, change, { regenerate: leavesAsItIs })).toMatchObject({
    paths: ['package-lock.json'],
    advice: expect.stringContaining('It has conflict markers'),
  });
  for (const [side, m] of [
    ['ours', '2'],
    ['theirs', '3'],
  ] as const) {
    const { applied } = await land(project, change, { side, regenerate: leavesAsItIs });
    expect(lock()).toBe(npm({ a: '2', m, z: '3' }));
    await undo(project, applied);
  }
});
