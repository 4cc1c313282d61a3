import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { dockerForFile } from '../../../terminals/testing/docker';
import { CAN_START_ENGINES } from '../../../terminals/testing/private-engine';
import { git, repository, write } from '../../../worktrees/testing/world';
import { call, delegates, harness, runs } from '../../testing/harness';
import { onBranch } from '../../testing/on-branch';

const docker = dockerForFile();
const GIT = 'git status --short && git log --format=%s';

/** With Windows as its platform, Muster shows a container every folder below `/mnt`, so no path of this machine works there. */
async function onWindows(script: Parameters<typeof harness>[0], containerPerSubagent = false) {
  const h = await harness(script, { platform: 'win32', files: { '.gitignore': 'node_modules\n', a: 'a\n' } });
  const { image, args } = docker();
  const settings = { backend: 'docker', image, containerArgs: args, containerPerSubagent, setupCommand: 'cd /' };
  for (const [key, value] of Object.entries(settings)) h.setProject(key, value);
  return { ...h, resultsOf: (goal: string) => h.requestsOf(goal).flatMap(({ results }) => results) };
}

describe.runIf(CAN_START_ENGINES)('a container on Windows', () => {
  test.each([false, true])('has git and dependencies, and file tools take its paths (one each: %s)', async (each) => {
    const x = [
      runs(`${GIT} && cat node_modules/dep/index.js`),
      runs('echo made >b && git add b && git stash -q -- b && git stash pop -q && echo "$PWD/b"'),
      ({ results }) => call('read_file', { path: results[0].split('\n')[0] }),
      'done',
    ];
    const h = await onWindows({ main: [delegates([{ goal: 'x' }]), 'done'], x }, each);
    h.write({ a: 'not committed\n', 'node_modules/dep/index.js': 'the dependency\n' });
    await h.turn();
    expect(h.resultsOf('x')).toEqual([
      expect.stringMatching(/^ M a\nCommit\nthe dependency\n/),
      expect.stringMatching(/^\/mnt\/.*\/b\n/),
      expect.stringContaining('made'),
    ]);
    expect(h.read('b')).toBe('made\n');
  });

  test("gives the main agent git in a branch's worktree", async () => {
    const h = await onWindows({ main: [runs(`${GIT} && git branch --show-current`), 'done'] });
    await (await onBranch(h, 'feature')).turn();
    expect(h.resultsOf('main')).toEqual([expect.stringMatching(/^Commit\nfeature\n/)]);
    expect(h.requestsOf('main')[0].system).toMatch(/Linux, with sh. It is a container on Windows.*as \/mnt\/c\/dir/);
  });

  test("finds the objects that the user's repository borrows from another", async () => {
    const h = await onWindows({ main: [delegates([{ goal: 'x' }]), 'done'], x: [runs('git show lent:c'), 'done'] });
    const other = repository(join(h.machine.top, 'other'), { c: 'borrowed\n' });
    h.machine.asUser(() => {
      write(h.dir, { '.git/objects/info/alternates': `${other}/.git/objects\n` });
      git(h.dir, 'branch', 'lent', git(other, 'rev-parse', 'HEAD').trim());
    });
    await h.turn();
    expect(h.resultsOf('x')).toEqual([expect.stringMatching(/^borrowed$/m)]);
  });
});
