import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { cachesFolder } from '../../terminals/sandboxes/caches';
import { keyOf } from '../../worktrees/paths';
import { repository, write } from '../../worktrees/testing/world';
import { INTERRUPTED } from '../runs/scheduler';
import { never, newChat } from '../testing/harness';
import { DEADLINES } from './checkup';
import { Doctor } from './doctor';
import { createScratch } from './scratch';
import { checkOf, faultsOf, patient } from './testing/patient';

const failsOn = (words: string) =>
  `case " $* $PWD $GIT_WORK_TREE" in ${words}) echo 'fatal: Input/output error' >&2; exit 128 ;; esac\nexec "$real" "$@"`;

test('failures do not hide each other, each has a cure, and the report tells nothing private', async () => {
  const refusal = () => ({ status: 401, error: 'The key team-key-123456 is wrong.' });
  const it = await patient({ provider: { headers: { 'x-team': 'team-key-123456' } } }, refusal);
  it.replace('mktemp', 'echo "mktemp: $HOME/tmp: Operation not permitted" >&2; exit 1');
  it.replace('git', failsOn('*" merge-tree "*'));
  it.engine.services.keys.check = async () => ({ ok: false, detail: 'It is locked. Unlock it.' });
  vi.stubEnv('NPM_TOKEN', 'plainlookingvalue');
  it.setProject('sandbox', { variables: ['NPM_TOKEN'] });
  it.write({
    'verify.sh': 'echo "in $PWD on $(uname -n), with $NPM_TOKEN at https://me:hunter2@example.com/"; exit 1',
  });
  it.setProject('landing', { verifyCommand: 'sh verify.sh' });
  const checkup = await it.examine();

  const failures = ['mktemp', 'landing', 'keychain', 'model', 'project'];
  expect(faultsOf(checkup)).toEqual(Object.fromEntries(failures.map((name) => [name, 'failed'])));
  expect(checkOf(checkup, 'mktemp')).toMatchObject({
    output: `mktemp: ${it.machine.user}/tmp: Operation not permitted`,
    cures: [expect.stringContaining('TMPDIR'), expect.stringContaining('Copy report')],
  });
  expect(checkOf(checkup, 'landing').detail).toContain('git merge-tree failed');
  expect(checkOf(checkup, 'landing').cures?.[0]).toContain('free space');
  expect(checkOf(checkup, 'model').fix).toBe('models');
  expect(JSON.stringify([checkup, it.pushed])).not.toMatch(/team-key|plainlooking|hunter2/);
  expect(checkup.report).toMatch(/^Muster \d.+Linux.+\n\n7 passed, 5 failed\.\n/);
  expect(checkup.report).toContain('mktemp: ~/tmp: Operation not permitted');
  expect(checkup.report).toContain('in <project> on <host>, with <secret> at https://<secret>@example.com/');
  for (const text of [it.machine.top, ` ${hostname()},`]) expect(checkup.report).not.toContain(text);
  it.expectNothingLeft();
});

test('a snapshot that loses a file fails, and so does a terminal that garbles text', async () => {
  const { examine, machine, replace, set } = await patient();
  write(machine.user, { '.config/git/ignore': 'not *\n' });
  replace('cat', '"$real" "$@" | tr -c "[:alnum:] \\n" "?"');
  set('model', null);
  set('providers', {});
  const checkup = await examine(null);

  expect(faultsOf(checkup)).toEqual({
    snapshot: 'failed',
    worktree: 'untried',
    terminal: 'failed',
    sandbox: 'untried',
    mktemp: 'untried',
    stop: 'untried',
    landing: 'untried',
    model: 'failed',
  });
  expect(checkOf(checkup, 'snapshot').cures).toEqual([expect.stringContaining('core.excludesFile')]);
  expect(checkOf(checkup, 'terminal').output).toContain('na??ve');
  expect(checkOf(checkup, 'model').detail).toContain('No model is set up');
});

test('a worktree that cannot be made fails, and so does a Stop that a service outlives', async () => {
  const { examine, replace, scratchFiles, expectNothingLeft } = await patient();
  replace('git', failsOn('*/home/worktrees/*'));
  // This stands for a service manager, which starts a program where no Stop can reach it.
  replace('setsid', '[ "$2" = stubborn.sh ] || exec "$real" "$@"\necho "$@" > draft; mv draft request');
  const examining = examine(null);
  await expect.poll(() => scratchFiles('request')).toHaveLength(1);
  const [request] = scratchFiles('request');
  const [program, ...args] = readFileSync(request, 'utf8').trim().split(' ');
  const exited = once(spawn(program, args, { cwd: dirname(request), stdio: 'ignore' }), 'exit');
  const checkup = await examining;

  expect(faultsOf(checkup)).toEqual({ worktree: 'failed', stop: 'failed', landing: 'untried' });
  expect(checkOf(checkup, 'stop').detail).toBe('A background process was still running after Stop.');
  expectNothingLeft();
  expect(await exited).toEqual([0, null]);
});

test('a git that hangs and a model that is silent each fail at their deadline', async () => {
  const { engine, replace, expectNothingLeft } = await patient({}, () => ({ hold: never }));
  replace('git', 'exec sleep 600');
  const checkup = await new Doctor(engine.services, { ...DEADLINES, git: 0.3, model: 0.3 }).run(null, () => {});

  expect(faultsOf(checkup)).toMatchObject({ git: 'failed', model: 'failed' });
  for (const name of ['git', 'model'] as const)
    expect(checkOf(checkup, name).detail).toBe('It did not end within 0.3 seconds.');
  expect(checkOf(checkup, 'stop').state).toBe('passed');
  expectNothingLeft();
});

test('a landing that hangs fails at its deadline, and its git is ended', async () => {
  const { engine, replace, expectNothingLeft } = await patient();
  replace('git', 'case " $* " in *" merge-tree "*) exec sleep 600 ;; esac\nexec "$real" "$@"');
  const checkup = await new Doctor(engine.services, { ...DEADLINES, landing: 1 }).run(null, () => {});
  expect(faultsOf(checkup)).toEqual({ landing: 'failed' });
  expectNothingLeft();
});

test('Stop, a second checkup and a quit each end a checkup with nothing left', async () => {
  const { door, examine, engine, setProject, pushed, expectNothingLeft } = await patient();
  setProject('landing', { verifyCommand: 'sleep 600' });
  const reaches = (test: (detail: string, name: string, state: string) => boolean) =>
    new Promise<void>((resolve) => {
      door.subscribe((push) => {
        if (push.type === 'doctor' && push.checkup.checks.some(({ detail, name, state }) => test(detail, name, state)))
          resolve();
      });
    });

  const first = examine();
  await reaches((_, name, state) => name === 'worktree' && state === 'running');
  const second = examine();
  expect(await first).toMatchObject({ isStopped: true });
  expect(checkOf(await first, 'landing')).toMatchObject({ state: 'untried', detail: 'The checks were stopped.' });

  await reaches((detail) => detail.startsWith('Running `sleep 600`'));
  const count = pushed.length;
  await door.call('doctor.stop', {});
  expectNothingLeft();
  expect([faultsOf(await second), pushed.length]).toEqual([{ project: 'untried' }, count]);

  const third = examine();
  await reaches((_, name, state) => name === 'stop' && state === 'running');
  await engine.stop(INTERRUPTED);
  expectNothingLeft();
  expect((await third).isStopped).toBe(true);
});

test("recovery removes a dead process's scratch folder, and not a live one's", async () => {
  const { engine, home } = await patient();
  await using live = createScratch(home);
  for (const name of ['dead', 'lockless']) mkdirSync(join(home, 'doctor', name, 'home/stores'), { recursive: true });
  writeFileSync(join(home, 'doctor', 'dead.lock'), '');
  await engine.recover();
  expect(readdirSync(join(home, 'doctor')).toSorted()).toEqual([basename(live.dir), `${basename(live.dir)}.lock`]);
  expect(existsSync(live.home)).toBe(true);
});

test("the cache that a conversation in a sub-folder uses outlasts a checkup of the repository's top", async () => {
  const { engine, examine, home, machine } = await patient();
  const top = join(machine.top, 'monorepo');
  repository(top, { 'web/readme.md': 'hello\n' });
  await newChat(engine, join(top, 'web')).turn();
  const cache = join(cachesFolder(home), keyOf(top));
  write(cache, { 'npm/package': '' });
  expect(checkOf(await examine(top), 'project').state).toBe('passed');
  expect(existsSync(join(cache, 'npm/package'))).toBe(true);
});

test('where no scratch project can be made, each check that needs one says so', async () => {
  const { examine, home } = await patient();
  writeFileSync(join(home, 'doctor'), '');
  const checkup = await examine(null);
  for (const name of ['git', 'terminal'] as const)
    expect(checkOf(checkup, name).detail).toMatch(/^No scratch project can be made: .+ is writable/);
  expect(checkOf(checkup, 'model').state).toBe('passed');
});
