import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { CommandQueue, type Place, type Wait } from './command-queue';

const GIB = 1024 ** 3;

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const pass = (seconds: number) => vi.advanceTimersByTimeAsync(seconds * 1000);

/** A queue on a made-up machine, on which each command uses what the test says from the moment that it starts. */
function machine({ cores = 2, allCores = cores, gib = 64, others = { cores: 0, gib: 0 }, load = {} } = {}) {
  const settings = { wait: true, maxCommands: null, ...load };
  const commands = [];
  const running = () => commands.filter(({ state }) => state === 'running');
  const sum = (of) => running().reduce((total, each) => total + of(each), 0);
  let [cpuMs, readAt] = [0, performance.now()];
  const queue = new CommandQueue(
    () => settings,
    async (pids) => {
      const ms = performance.now() - readAt;
      const wanted = sum((each) => each.cores);
      // Other programs have the higher priority, so the commands share what those leave.
      const share = Math.min(1, Math.max(0.1, allCores - others.cores) / wanted);
      readAt += ms;
      cpuMs += ms * Math.min(allCores, others.cores + wanted);
      for (const each of running()) each.cpuMs += ms * each.cores * share;
      const usages = running()
        .filter(({ pid }) => pids.includes(pid))
        .map((each) => [each.pid, { cpuMs: each.cpuMs, runnable: each.cores, bytes: each.gib * GIB }]);
      const memory = { total: gib * GIB, available: (gib - others.gib - sum((each) => each.gib)) * GIB };
      return { cores, allCores, cpuMs, memory, shells: new Map(usages) };
    },
  );

  function start(
    kind: string | null,
    { turn = 'in-order', owner = {}, isJob = false, isSeen = true, hasBegun = true, ...use } = {},
  ) {
    const stop = new AbortController();
    let place: Place | null;
    const command = {
      state: 'waiting',
      cores: 1,
      gib: 0.1,
      cpuMs: 0,
      ...use,
      pid: isSeen ? commands.length + 1 : null,
      wait: undefined as Wait | undefined,
      stop: () => stop.abort(),
      end() {
        command.state = 'ended';
        place[Symbol.dispose]();
      },
    };
    commands.push(command);
    const queueing = turn === 'now' ? undefined : { turn, onWait: (wait) => (command.wait = wait) };
    void queue
      .enter('text', { kind, owner, isJob, hasBegun, pid: command.pid }, queueing, stop.signal)
      .then((given) => {
        place = given;
        command.state = given ? 'running' : 'stopped';
      });
    return command;
  }
  const many = (count: number, ...args: Parameters<typeof start>) =>
    Array.from({ length: count }, () => start(...args));
  return { start, many, running, settings, others };
}

test('a hundred builds take turns on the cores, in order, and all get theirs', async () => {
  const { many, running } = machine({ cores: 4 });
  const builds = many(100, 'make');
  await pass(5);
  expect(running()).toEqual(builds.slice(0, 5));
  expect(builds[5].wait.cause()).toBe('cores');
  const counts = [];
  for (const build of builds) {
    expect(build.state).toBe('running');
    build.end();
    await pass(2);
    counts.push(running().length);
  }
  expect(new Set(counts.slice(5, 90))).toEqual(new Set([4]));
});

test('builds that each fill the cores run two at a time', async () => {
  const { many, running } = machine({ cores: 16 });
  many(20, 'cargo build', { cores: 16 });
  await pass(5);
  for (const build of running()) build.end();
  await pass(5);
  expect(running()).toHaveLength(2);
});

test("the cores are the cgroup's, less what other programs take", async () => {
  const [limited, busy] = [machine({ cores: 3, allCores: 64 }), machine({ cores: 8, others: { cores: 5, gib: 0 } })];
  for (const { many, running } of [limited, busy]) {
    many(20, 'make');
    await pass(5);
    for (const build of running()) build.end();
    await pass(5);
    expect(running()).toHaveLength(3);
  }
});

test('a build waits for the memory that its kind has been seen to take, and no small one passes it', async () => {
  const { start } = machine({ cores: 32, gib: 16 });
  const first = start('link', { gib: 7 });
  await pass(1);
  const [second, small] = [start('link', { gib: 7 }), start('lint')];
  await pass(60);
  expect([second.wait.cause(), second.state, small.state]).toEqual(['memory', 'waiting', 'waiting']);
  first.end();
  await pass(1);
  expect([second.state, small.state]).toEqual(['running', 'running']);
});

test('on a machine that other programs keep full, commands run one at a time', async () => {
  const { many, running } = machine({ gib: 8, others: { cores: 9, gib: 7.9 } });
  for (const build of many(3, 'make')) {
    await pass(10);
    expect(running()).toEqual([build]);
    build.end();
  }
});

test('a command whose shell is slow to start keeps its core', async () => {
  const { many, running } = machine();
  many(30, 'make', { cores: 0, hasBegun: false });
  await pass(10);
  expect(running()).toHaveLength(3);
});

test('commands that only wait hold nobody up', async () => {
  const { many, running } = machine();
  many(30, 'python poll.py', { cores: 0, gib: 0.01 });
  await pass(10);
  expect(running()).toHaveLength(30);
});

test("light commands and the main agent's start at once, and count if they turn out to be heavy", async () => {
  const { start, many } = machine({ gib: 8 });
  const atOnce = [start(null, { gib: 4 }), start('make', { turn: 'now', gib: 3 }), ...many(50, null, { gib: 0 })];
  await pass(0);
  expect(atOnce.every(({ state }) => state === 'running')).toBe(true);
  const build = start('make');
  await pass(10);
  expect(build.wait.cause()).toBe('memory');
});

test('a short script passes the builds, and a stream of scripts does not starve them', async () => {
  const { many, running } = machine();
  const builds = many(5, 'make');
  await pass(5);
  builds[2].end();
  const scripts = many(5, 'node script.js');
  await pass(0.3);
  expect(running()).toEqual([builds[0], builds[1], scripts[0]]);
  builds[0].end();
  await pass(0.3);
  expect(running()).toEqual([builds[1], builds[3], scripts[0]]);
});

test('verify needs no free core, and is the first to get memory', async () => {
  const { start, many } = machine({ gib: 10 });
  const builds = many(5, 'make', { gib: 2 });
  await pass(5);
  const [small, large] = [start('test', { turn: 'first' }), start('make', { turn: 'first', gib: 2 })];
  await pass(5);
  expect([small.state, large.state]).toEqual(['running', 'waiting']);
  builds[0].end();
  builds[1].end();
  await pass(1);
  expect([large.state, builds[4].state]).toEqual(['running', 'waiting']);
});

test.each([
  { job: 'an idle server', cores: 0, seconds: 30 },
  { job: 'a job that stays at work', cores: 1, seconds: 600 },
])('others wait $seconds seconds for the memory of $job, and its own run not at all', async ({ cores, seconds }) => {
  const { start } = machine({ gib: 8 });
  const owner = {};
  start('serve', { owner, isJob: true, cores, gib: 7 });
  await pass(1);
  const [other, own] = [start('test'), start('test', { owner })];
  await pass(1);
  expect(own.state).toBe('running');
  own.end();
  await pass(seconds - 5);
  expect(other.state).toBe('waiting');
  await pass(5);
  expect(other.state).toBe('running');
});

test('commands that cannot be measured are judged by how busy the machine is', async () => {
  for (const [cores, admitted] of [
    [1, 3],
    [0, 12],
  ]) {
    const { many, running } = machine();
    many(12, 'make', { isSeen: false, cores });
    await pass(10);
    expect(running()).toHaveLength(admitted);
  }
});

test('a stop ends a wait at once, and gives up its place in the line', async () => {
  const { many } = machine({ load: { maxCommands: 1 } });
  const [first, stopped, last] = many(3, 'make');
  await pass(1);
  stopped.stop();
  await stopped.wait.over;
  first.end();
  await pass(0);
  expect([stopped.state, last.state]).toEqual(['stopped', 'running']);
});

test('a change of the settings applies to the commands that wait', async () => {
  const { many, running, settings } = machine({ load: { wait: false, maxCommands: 6 } });
  const builds = many(20, 'make');
  await pass(5);
  expect([running().length, builds[6].wait.cause()]).toEqual([6, 'limit']);
  settings.maxCommands = null;
  await pass(1);
  expect(running()).toHaveLength(20);
});
