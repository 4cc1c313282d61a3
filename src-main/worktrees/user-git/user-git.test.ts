import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { read, repository, world } from '../testing/world';
import { userGit } from './user-git';

const project = () => repository(world().dir, { 'a.txt': 'a\n' });

test("the configuration in the user's environment applies, and another repository's variables do not", async () => {
  const dir = project();
  const git = userGit(dir, {
    ...process.env,
    GIT_CONFIG_COUNT: '1',
    GIT_CONFIG_KEY_0: 'core.pager',
    GIT_CONFIG_VALUE_0: 'cat',
    GIT_CONFIG_PARAMETERS: "'core.pager'='less'",
    GIT_EDITOR: 'vi',
    GIT_SSH_COMMAND: 'ssh -v',
    GIT_DIR: join(dir, 'elsewhere'),
  });
  expect((await git(['config', 'core.pager'])).stdout).toBe('cat\n');
  expect((await git(['ls-files'])).stdout).toBe('a.txt\n');
});

test.each([[''], [undefined]])('a command that reads its input ends when the input is %j', async (input) => {
  const { stdout } = await userGit(project(), process.env)(['hash-object', '--stdin'], { input });
  expect(stdout).toBe('e69de29bb2d1d6434b8b29ae775ad8c2e48c5391\n');
});

test('an exit code that was not declared is a failure, also when git says nothing', async () => {
  const git = userGit(project(), process.env);
  await expect(git(['config', 'no.such'])).rejects.toThrow('git config failed: exit code 1');
  expect((await git(['config', 'no.such'], { exitCodes: [1] })).exitCode).toBe(1);
});

test("the user's scripts may abbreviate git's options", async () => {
  const { stdout } = await userGit(project(), process.env)(['-c', 'alias.mine=!git ls-files --cach', 'mine']);
  expect(stdout).toBe('a.txt\n');
});

test('an abort ends the command with its reason', async () => {
  const dir = project();
  const controller = new AbortController();
  const alias = 'alias.hang=!echo yes > started; exec sleep 20';
  const hanging = userGit(dir, process.env, controller.signal)(['-c', alias, 'hang']);
  await expect.poll(() => read(dir, 'started')).toBe('yes\n');
  controller.abort(new Error('Stopped.'));
  await expect(hanging).rejects.toThrow('Stopped.');
});

test('a missing git and a missing folder are named', async () => {
  const dir = project();
  await expect(userGit(join(dir, 'gone'), process.env)(['status'])).rejects.toThrow('is gone');
  await expect(userGit(dir, { PATH: dir })(['status'])).rejects.toThrow(/git.*ENOENT/);
  vi.stubEnv('PATH', dir);
  await expect(userGit(dir, process.env)(['status'])).rejects.toThrow('Git was not found');
});
