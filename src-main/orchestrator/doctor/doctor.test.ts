import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checkNames } from '../../../src-shared/doctor';
import { repository, write } from '../../worktrees/testing/world';
import { projectAround } from './checks/project';
import { checkOf, faultsOf, patient } from './testing/patient';

test('on a sound machine every check passes, each is pushed as it goes, and nothing is left', async () => {
  const { examine, engine, setProject, pushed, server, dir, contents, expectNothingLeft } = await patient();
  setProject('setupCommand', 'export READY=yes');
  setProject('landing', { verifyCommand: 'test "$READY" && cat readme.md > built' });
  const checkup = await examine();

  expect(checkup.checks.filter(({ state }) => state !== 'passed')).toEqual([]);
  expect(checkup.checks.map(({ name }) => name)).toEqual(checkNames(dir, engine.services.settings.current()));
  expect(checkOf(checkup, 'terminal').detail).toMatch(/^bash \d+\.\d+ /);
  expect(server.requests.map(({ model }) => model)).toEqual(['scripted']);
  expect([...new Set(pushed.map((each) => checkOf(each, 'stop').state))]).toEqual(['waiting', 'running', 'passed']);
  expect(pushed.map((each) => checkOf(each, 'project').detail)).toContain(
    'Running `export READY=yes` and then `test "$READY" && cat readme.md > built` in a fresh workspace.',
  );
  expect(contents()).toEqual({ 'readme.md': 'hello\n' });
  expectNothingLeft();
});

test('with no git, no model and broken settings, the terminal is still tried and the rest say why not', async () => {
  const { examine, uninstall, home, expectNothingLeft } = await patient();
  uninstall('git');
  writeFileSync(join(home, 'settings.json'), '{ "mode": ');
  const checkup = await examine();

  expect(faultsOf(checkup)).toEqual({
    settings: 'failed',
    git: 'failed',
    snapshot: 'untried',
    worktree: 'untried',
    landing: 'untried',
    model: 'untried',
    project: 'untried',
  });
  expect(checkOf(checkup, 'settings').detail).toContain('Correct the file or remove it');
  expect(checkOf(checkup, 'git').cures).toEqual([expect.stringMatching(/sudo apt install git.+ppa:git-core/)]);
  expect(checkOf(checkup, 'landing').detail).toBe('It needs Git to pass first.');
  expect(checkup.report).toContain('<muster-home>/settings.json cannot be read');
  expectNothingLeft();
});

test('a folder counts as a project if Muster knows it, or it is a repository or has a manifest', async () => {
  const { engine, machine, dir, home, set } = await patient();
  const { top, user } = machine;
  write(top, {
    'project/src/a': '',
    'plain/notes.txt': '',
    'node/package.json': '{"scripts":{"test":"node --test"}}',
    'known/deep/a': '',
    'user/package.json': '{"scripts":{"test":"node --test"}}',
    'user/Documents/a': '',
  });
  set('projects', { [join(top, 'known')]: {}, [user]: {} });
  repository(join(top, 'known/cloned'), {});
  repository(user, {});
  mkdirSync(join(home, 'scratch/one'), { recursive: true });
  const around = (folder: string) => projectAround(engine.services, join(top, folder));

  const found = await Promise.all(['project/src', 'node', 'known/deep', 'known/cloned'].map(around));
  expect(found).toEqual([dir, ...['node', 'known', 'known/cloned'].map((name) => join(top, name))]);
  for (const folder of ['plain', 'user', 'user/Documents', '.', 'app-home/scratch/one'])
    expect(await around(folder), folder).toBeNull();
  await expect(around('missing')).rejects.toThrow('does not exist');
});

test('a project that uses a machine which is not defined fails a check of that name', async () => {
  const { examine, setProject } = await patient();
  setProject('machines', ['local', 'gone']);
  const checkup = await examine();

  expect(faultsOf(checkup)).toEqual({ 'machine:gone': 'failed' });
  expect(checkOf(checkup, 'machine:gone').detail).toContain('no machine of that name is defined');
  expect(checkup.report).not.toContain('gone,');
});
