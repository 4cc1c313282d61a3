import { chownSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import type { Backend } from '../terminal';
import { dockerForFile } from '../testing/docker';
import { fixture, outputOf, READ_ONLY, run, stubbornProcesses, writeFiles } from '../testing/fixture';
import { busyboxImage, podman, PODMAN_TEST_ARGS } from '../testing/podman';
import { CAN_START_ENGINES, ORDINARY_USER } from '../testing/private-engine';

const docker = dockerForFile();
const inPodman = () => ({ kind: 'podman', image: busyboxImage(), args: PODMAN_TEST_ARGS, run: podman }) as const;
const ENGINES = [
  { name: 'Podman', engine: inPodman },
  ...(CAN_START_ENGINES ? [{ name: 'Docker', engine: docker }] : []),
];

function inEngine({ run: ask, ...engine }: ReturnType<typeof docker | typeof inPodman>, shareKey: string | null) {
  const backend: Backend = { ...engine, shareKey };
  const exists = (id: string) => ask('ps', '-aq', '--filter', `id=${id.trim()}`) !== '';
  return { ...fixture(backend, { realUser: true }), backend, exists };
}

describe.runIf(process.platform === 'linux').each(ENGINES)('containers of $name', ({ name, engine }) => {
  test("an outside agent must be in the image, and shares no home folder with another run's", async () => {
    const { open, base } = inEngine(engine(), 'project');
    writeFiles(base, { 'state/auth.json': 'token' });
    const agent = { file: 'sh', whenMissing: 'Install it.', state: { paths: [join(base, 'state')], keptIn: null } };
    const line = `cat ~/hook ${base}/state/auth.json; echo planted >~/hook; cat ~/hook`;
    for (const terminal of [open(), open()]) {
      await using started = await terminal.spawn({ ...agent, args: ['-c', line] });
      expect(await text(started.stdout)).toBe('planted\n');
      expect(started.limits).toEqual([expect.stringContaining('none of your settings or sign-ins')]);
    }
    await expect(open().spawn({ ...agent, file: 'no-agent', args: [] })).rejects.toThrow(
      /no-agent was not found.*container's image/,
    );
  });

  test('a shared one gives each terminal its folder and shell, and a stop ends only that shell', async () => {
    const { open, home, root, original, terminals, backend, exists } = inEngine(engine(), 'project');
    vi.stubEnv('ORDINARY', 'of the host');
    expect(await terminals.isolation(backend, false)).toMatchObject({ kind: 'shared-container' });
    const main = open({ root: original, original: null });
    const id = await outputOf(main, 'export WHO=main; hostname');
    const later = join(home, 'worktrees', 'later');
    mkdirSync(later);
    const [first, second] = [open(), open({ root: later })];
    expect(await outputOf(first, 'hostname; echo "$PWD$WHO$ORDINARY"')).toBe(`${id}${root}\n`);
    expect(await outputOf(second, 'hostname; mkdir sub; cd sub; echo made >file')).toBe(id);
    expect(readFileSync(join(later, 'sub/file'), 'utf8')).toBe('made\n');
    expect(await run(second, 'if then')).toMatchObject({ exitCode: 2 });
    expect(await run(second, 'read x')).toMatchObject({ exitCode: 1 });

    const [stubborn, others] = [stubbornProcesses(), stubbornProcesses()];
    await Promise.all([run(second, stubborn.command), run(first, others.command)]);
    await Promise.all([stubborn.started(), others.started()]);
    const stop = new AbortController();
    await run(second, 'echo on; sleep 99', { signal: stop.signal, onOutput: () => stop.abort() });
    expect(stubborn.find()).toEqual([]);
    expect(others.find()).toHaveLength(3);
    expect(await run(second, 'pwd; exit 3')).toMatchObject({ exitCode: 3, output: `${later}/sub\n` });

    await terminals[Symbol.asyncDispose]();
    expect(others.find()).toEqual([]);
    expect(exists(id)).toBe(false);
  });

  test("a subagent's command has a low priority in one too", async () => {
    const queueing = { turn: 'in-order', onWait() {} } as const;
    const ask = 'command cut -d " " -f 19 /proc/self/stat; cat /proc/self/oom_score_adj';
    expect(await run(inEngine(engine(), null).open(), ask, { queueing })).toMatchObject({ output: '5\n500\n' });
  });

  test.runIf(name === 'Podman')(
    'one of its own confines a terminal, overlays its dependencies, and ends with it',
    async () => {
      const { open, home, root, original, terminals, backend, exists } = inEngine(engine(), null);
      writeFiles(original, { code: 'old\n', 'node_modules/dep': 'dep\n' });
      writeFiles(root, { code: 'new\n' });
      writeFiles(home, { 'settings.json': '{}', 'worktrees/other/file': '' });
      expect(await terminals.isolation(backend, false)).toMatchObject({ kind: 'container' });
      expect((await terminals.abilities(backend, false)).mountsBorrowed).toBe(true);
      const terminal = open({
        borrowed: [{ source: join(original, 'node_modules'), target: join(root, 'node_modules') }],
      });
      const id = await outputOf(terminal, 'hostname');
      expect(await outputOf(terminal, `echo more >>node_modules/dep; cat node_modules/dep "${original}/code"`)).toBe(
        'dep\nmore\nnew\n',
      );
      expect(await run(terminal, `touch "${original}/made"`)).toMatchObject({ exitCode: 0 });
      expect(readdirSync(root)).toContain('made');
      await using second = terminal.another();
      expect(await outputOf(second, 'hostname; cat node_modules/dep')).toBe(`${id}dep\nmore\n`);
      await second[Symbol.asyncDispose]();
      expect(await outputOf(terminal, `ls -1 ${home}`)).toBe('terminals\n');
      expect(exists(id)).toBe(true);
      await terminal[Symbol.asyncDispose]();
      expect(exists(id)).toBe(false);
      expect(readFileSync(join(original, 'node_modules/dep'), 'utf8')).toBe('dep\n');
      expect(readdirSync(original).sort()).toEqual(['code', 'node_modules']);
    },
  );

  test('one gets the paths and variables that the user has allowed', async () => {
    const { open, base } = inEngine(engine(), null);
    writeFiles(base, { 'data/in': 'data\n', 'out/old': '' });
    for (const name of ['SHOP_TOKEN', 'OTHER_TOKEN']) vi.stubEnv(name, 'made-up');
    const allowed = { readable: [join(base, 'data')], writable: [join(base, 'out')], variables: ['SHOP_TOKEN'] };
    const command = `cat ${base}/data/in >${base}/out/new; echo "$SHOP_TOKEN,$OTHER_TOKEN"`;
    expect(await outputOf(open({ allowed }), command)).toBe('made-up,\n');
    expect(readFileSync(join(base, 'out/new'), 'utf8')).toBe('data\n');
  });

  test('a missing image, bad arguments and a missing engine are each named, with the cure', async () => {
    const { open, terminals, backend, base } = inEngine(engine(), null);
    const absent = { ...backend, image: 'localhost/absent' };
    await expect(terminals.isolation(absent, true)).rejects.toThrow(`${backend.kind} pull localhost/absent`);
    const misspelt = open({ backend: { ...backend, args: ['--no-such-flag'] } });
    await expect(run(misspelt, 'true')).rejects.toThrow(
      new RegExp(`${name} could not start .*no-such-flag.*container arguments`),
    );
    vi.stubEnv('PATH', base);
    await expect(run(open({ backend: absent }), 'true')).rejects.toThrow(`${name} is not installed`);
  });

  test('a folder may have commas, quotes and colons in its name', async () => {
    const { open, base } = inEngine(engine(), null);
    const root = join(base, 'a,b "c": d=é');
    mkdirSync(root);
    expect(await outputOf(open({ root, original: null }), 'echo made >file; pwd')).toBe(`${root}\n`);
    expect(readdirSync(root)).toEqual(['file']);
  });

  test('recovery starts no engine where no container was used', async () => {
    const { terminals, home, base } = inEngine(engine(), null);
    const program = `#!/bin/sh\n: >${base}/started\n`;
    writeFiles(base, { 'bin/podman': program, 'bin/docker': program }, 0o755);
    writeFiles(home, { 'terminals/dead/1/own/state': '' });
    vi.stubEnv('PATH', join(base, 'bin'));
    await terminals.recover();
    expect(readdirSync(join(home, 'terminals'))).toEqual([]);
    expect(existsSync(join(base, 'started'))).toBe(false);
  });
});

describe.runIf(CAN_START_ENGINES)('Docker', () => {
  test("one of its own shows the worktree at the project's path too, where it takes no writes", async () => {
    const { open, root, original, exists } = inEngine(docker(), null);
    writeFiles(original, { code: 'old\n' });
    writeFiles(root, { code: 'new\n' });
    const terminal = open();
    const id = await outputOf(terminal, 'hostname');
    expect(await outputOf(terminal, `cat "${original}/code"`)).toBe('new\n');
    expect(await run(terminal, `touch "${original}/made"`)).toMatchObject(READ_ONLY);
    await terminal[Symbol.asyncDispose]();
    expect(exists(id)).toBe(false);
  });

  test("git works in a folder that the container takes for someone else's", async () => {
    const { open, root } = inEngine(docker(), null);
    chownSync(root, ORDINARY_USER, ORDINARY_USER);
    expect(await run(open(), 'git init -q && git status')).toMatchObject({ exitCode: 0 });
  });

  test('a daemon that is not running, and a folder that it cannot see, are each named with the cure', async () => {
    const { open, terminals, backend, base } = inEngine(docker(), null);
    // Like an engine in a virtual machine, the test's daemon has a /dev/shm of its own.
    const root = mkdtempSync('/dev/shm/muster-');
    onTestFinished(() => rmSync(root, { recursive: true }));
    await expect(run(open({ root }), 'true')).rejects.toThrow(
      new RegExp(`${root}.*cannot see that folder.*File sharing`),
    );
    vi.stubEnv('DOCKER_HOST', `unix://${base}/stopped.sock`);
    await expect(terminals.isolation({ ...backend, image: 'other' }, true)).rejects.toThrow(
      /^Docker does not answer \(.*stopped.sock.*Start it/,
    );
  });
});
