import { globSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { listLiveFolder } from '../common/testing/live-folder';
import { processes } from '../common/testing/processes';
import { UNATTENDED } from './environment';
import * as paths from './paths';
import { chooseShell } from './shells/choice';
import { shellTitle } from './shells/version';
import { withVariables } from './shells/windows';
import { fixture, outputOf, PLAIN, run, SANDBOXED, stubbornProcesses, writeFiles } from './testing/fixture';
import { usersShell } from './user/shell-program';

const isOldBash = (await shellTitle(chooseShell(process.platform, PLAIN))).startsWith('bash 3.');
const SYNTAX_ERROR = isOldBash ? 1 : 2;

describe.skipIf(process.platform === 'win32').each([
  ['with no sandbox', PLAIN, process.platform],
  ['in the sandbox', SANDBOXED, process.platform],
  ['in a bash that is started as Git Bash is', PLAIN, 'win32'],
] as const)('a terminal %s', (_, backend, platform) => {
  const listsProcesses = platform === 'linux';

  test('keeps its folder, variables and functions, and gives exit codes', async () => {
    const terminal = fixture(backend, { platform }).open();
    const root = await terminal.startFolder();
    await run(terminal, 'mkdir sub; cd sub; export A=1; declare B=2; greet() { echo "hi $1"; }');
    expect(await run(terminal, 'pwd; greet $A$B >&2; printf "é✓"; (exit 7)')).toEqual({
      exitCode: 7,
      timedOut: false,
      output: `${root}/sub\nhi 12\né✓`,
      notes: [],
    });
  });

  test('passes a 20 KB line and a 500-line heredoc intact', async () => {
    const { open, root } = fixture(backend, { platform });
    const terminal = open();
    const line = 'x!\t'.repeat(7000);
    expect(await outputOf(terminal, `printf %s '${line}'`)).toBe(line);
    const text = Array.from({ length: 500 }, (_, index) => `\t$line ${index} \\ \`x\` \x03\n`).join('');
    await run(terminal, `cat >doc <<'END'\n${text}END`);
    expect(readFileSync(join(root, 'doc'), 'utf8')).toBe(text);
  });

  test('returns from whatever would wait, leave or break a shell, and runs the next command', async () => {
    const terminal = fixture(backend, { platform }).open();
    const root = await terminal.startFolder();
    await run(
      terminal,
      'mkdir sub; cd sub; export KEPT=yes; git init -q; git config user.name a; git config user.email a@b',
    );
    const cases: [string, number][] = [
      ['git commit -q --allow-empty -m "$(seq 300)" && git log', 0],
      ['git commit --allow-empty', 1],
      ['read x', 1],
      ['cat', 0],
      ['exit 3', 3],
      ['if then', SYNTAX_ERROR],
      ['echo "open', SYNTAX_ERROR],
      ['set -euo pipefail; false; echo no', 1],
      ['set -eu', 0],
      ['break', 0],
      ['continue', 0],
      ['return 4', 4],
      ['exec >/dev/null 2>&1 8>&-', 0],
      ['exec sh -c "exit 5"', 5],
      ['trap "echo bye" EXIT; exit 6', 6],
      ['IFS=0123456789; set -x', 0],
      // A Windows console takes Enter as a carriage return, which ends no line of a raw terminal.
      [`printf() { :; }; read() { :; }; stty ${platform === 'win32' ? '-echo' : 'raw'} </dev/tty`, 0],
      ['set -eu; false | true', 0],
      ['true | exit 4', 4],
      ['', 0],
    ];
    for (const [command, exitCode] of cases) {
      expect(await run(terminal, command), command).toMatchObject({ exitCode, timedOut: false });
      expect(await run(terminal, 'echo "$PWD $KEPT"'), command).toMatchObject({
        output: `${root}/sub yes\n`,
        exitCode: 0,
      });
    }
  });

  test('after a timeout gives the output so far, and a new shell in the same folder', async () => {
    const terminal = fixture(backend, { platform }).open();
    const root = await terminal.startFolder();
    await run(terminal, `mkdir "it's"; cd "it's"; export KEPT='a "b"'`);
    const result = await run(terminal, 'echo listening; while :; do sleep 9; done', { timeoutSeconds: 1 });
    expect(result).toMatchObject({ exitCode: null, timedOut: true, notes: [expect.stringContaining('was ended')] });
    expect(result.output).toBe('listening\n');
    expect(await outputOf(terminal, 'echo "$PWD $KEPT"')).toBe(`${root}/it's a "b"\n`);
  });

  test('tells of a program that failed inside a pipe, and changes nothing about how the command runs', async () => {
    const terminal = fixture(backend, { platform }).open();
    const cases: [string, number | undefined, string][] = [
      ['sh -c "exit 3" | tail', 3, ''],
      ['sh -c "exit 3" | tail; echo after', 3, 'after\n'],
      ['check() { false | cat; }; check && echo went on', 1, 'went on\n'],
      ['yes | head -n 1', undefined, 'y\n'],
      ['false || true', undefined, ''],
      ['echo a b | cat; : last; echo "$_ $?"', undefined, 'a b\nlast 0\n'],
      ['(exit 2) | true; echo "${PIPESTATUS[@]}"', isOldBash ? undefined : 2, '2 0\n'],
      ['true | true', undefined, ''],
      ['trap -p DEBUG', undefined, ''],
    ];
    for (const [command, failedInPipe, output] of cases) {
      const result = await run(terminal, command);
      expect([result.exitCode, result.failedInPipe, result.output], command).toEqual([0, failedInPipe, output]);
    }
  });

  test('lets a command that times out go on in its shell, while the next gets a new one', async () => {
    const { open, root } = fixture(backend, { platform });
    const terminal = open();
    await run(terminal, 'export WHO=first');
    let later = '';
    const afterTimeout = { signal: new AbortController().signal, onOutput: (text) => (later += text) };
    const waits = 'export WHO=job; until [ -e go ]; do sleep 0.05; done; echo late; (exit 3)';
    const { timedOut, rest } = await run(terminal, waits, { timeoutSeconds: 0.05, afterTimeout });
    expect(timedOut).toBe(true);
    expect(await outputOf(terminal, 'echo $WHO; export WHO=second')).toBe('first\n');
    writeFiles(root, { go: '' });
    expect(await rest).toMatchObject({ exitCode: 3, output: 'late\n' });
    expect(later).toBe('late\n');
    await run(terminal, 'sleep 99', { timeoutSeconds: 0.05 });
    expect(await outputOf(terminal, 'echo $WHO')).toBe('second\n');
  });

  test.runIf(listsProcesses)('ends a command that went on after its timeout, when it is disposed of', async () => {
    const terminal = fixture(backend, { platform }).open();
    const stubborn = stubbornProcesses();
    const afterTimeout = { signal: new AbortController().signal };
    const { rest } = await run(terminal, `${stubborn.command}\nsleep 99`, { timeoutSeconds: 0.05, afterTimeout });
    await stubborn.started();
    await terminal[Symbol.asyncDispose]();
    expect(stubborn.find()).toEqual([]);
    expect(await rest).toMatchObject({ exitCode: null });
  });

  test("leaves colour to the project's own programs, and gives npm no setting that it does not know", async () => {
    vi.stubEnv('NO_COLOR', undefined);
    for (const name of Object.keys(process.env)) if (/^npm_/i.test(name)) vi.stubEnv(name, undefined);
    const terminal = fixture(backend, { platform }).open();
    expect(await outputOf(terminal, 'echo "${NO_COLOR-unset} $TERM"; npm config get fund')).toBe(
      'unset xterm-256color\ntrue\n',
    );
  });

  test('is not ended by output that looks like its own answers', async () => {
    const terminal = fixture(backend, { platform }).open();
    const earlier = (await outputOf(terminal, 'echo "$__token"')).trim();
    const result = await run(terminal, `echo '<${earlier}:end:0><shell:ready:0>'; set; set -x; echo last; (exit 9)`);
    expect(earlier).toMatch(/^\w{24}$/);
    expect(result.exitCode).toBe(9);
    expect(result.output).toContain('\nlast\n');
  });

  test('keeps the start and the end of a flood', async () => {
    const terminal = fixture(backend, { platform }).open();
    const { output } = await run(terminal, `echo first; yes ${'x'.repeat(999)} | head -n 12000; echo last`);
    expect(output.length).toBeLessThan(8_000_100);
    expect(output).toMatch(/^first\n[^]*\n\[… 4,000,011 characters cut …\]\n[^]*\nlast\n$/);
  });

  test('never holds the keys of providers', async () => {
    const { open } = fixture(backend, { platform });
    for (const name of ['HOUSE_MODEL', 'ANTHROPIC_API_KEY', 'GROQ_API_KEY', 'MUSTER_HOME']) vi.stubEnv(name, 'made-up');
    vi.stubEnv('ELECTRON_RUN_AS_NODE', '1');
    vi.stubEnv('ORDINARY', 'made-up');
    expect(await outputOf(open(), 'env | grep -e made-up -e ELECTRON_RUN_AS_NODE')).toBe('ORDINARY=made-up\n');
  });

  test.runIf(listsProcesses).each(['abort', 'timeout', 'exit', 'dispose'])(
    'leaves no process after %s',
    async (ending) => {
      const { open } = fixture(backend, { platform });
      const [terminal, neighbour] = [open(), open()];
      const [stubborn, others] = [stubbornProcesses(), stubbornProcesses()];
      await Promise.all([run(terminal, stubborn.command), run(neighbour, others.command)]);
      await Promise.all([stubborn.started(), others.started()]);
      const stop = new AbortController();
      if (ending === 'abort')
        await run(terminal, 'echo on; sleep 99', { signal: stop.signal, onOutput: () => stop.abort() });
      if (ending === 'timeout') await run(terminal, 'sleep 99', { timeoutSeconds: 0.05 });
      if (ending === 'exit') await run(terminal, 'exit');
      if (ending === 'dispose') await terminal[Symbol.asyncDispose]();
      expect(stubborn.find()).toEqual([]);
      expect(others.find()).toHaveLength(3);
    },
  );

  test.runIf(listsProcesses)(
    'returns descriptors, processes and folders to the baseline after 100 terminals',
    async () => {
      const { open, home } = fixture(backend, { platform });
      const census = () => ({
        descriptors: readdirSync('/proc/self/fd').length,
        children: processes().filter(({ parent }) => parent === process.pid).length,
        files: listLiveFolder(join(home, 'terminals')).length,
      });
      const use = async (index: number) => {
        const terminal = open();
        const stop = new AbortController();
        if (index % 3 === 0) {
          expect(await outputOf(terminal, `echo ${index}`)).toBe(`${index}\n`);
        } else {
          const running = run(terminal, 'echo on; sleep 99', { signal: stop.signal, onOutput: () => stop.abort() });
          if (index % 3 === 2) setImmediate(() => stop.abort());
          expect(await running).toMatchObject({ exitCode: null, timedOut: false });
        }
        await terminal[Symbol.asyncDispose]();
      };
      await use(0);
      const hasShellFolder = () => globSync('*/local/*', { cwd: join(home, 'terminals') }).length > 0;
      await vi.waitUntil(() => census().children === 0 && !hasShellFolder(), { timeout: 40_000 });
      const baseline = census();
      await Promise.all(Array.from({ length: 100 }, (_, index) => use(index)));
      await expect.poll(census).toEqual(baseline);
    },
  );
});

describe.skipIf(process.platform === 'win32')('a terminal', () => {
  test('runs commands in order, streams their output, and runs none that was stopped', async () => {
    const { open, root } = fixture(PLAIN);
    const terminal = open();
    let live = '';
    const onOutput = (text: string) => void (live += text);
    await Promise.all([
      run(terminal, "sleep 0.1; printf '\\033[31mone\\033[0m\\n'", { onOutput }),
      run(terminal, 'touch stopped', { signal: AbortSignal.abort() }),
      run(terminal, 'echo two', { onOutput }),
    ]);
    expect(live).toBe('one\ntwo\n');
    expect(existsSync(join(root, 'stopped'))).toBe(false);
  });

  test('works with only sh, and marks each new shell afresh', async () => {
    const spy = vi.spyOn(paths, 'findSystemProgram').mockReturnValue(null);
    onTestFinished(() => spy.mockRestore());
    const terminal = fixture(PLAIN).open();
    const mark = await outputOf(terminal, 'export KEPT=yes; echo "$AGENT_PROCESS_MARK"');
    // Some systems' sh is bash, which may be the old one.
    expect(await run(terminal, 'if then')).toMatchObject({ exitCode: expect.toBeOneOf([2, SYNTAX_ERROR]) });
    expect(await run(terminal, 'exit 3')).toMatchObject({ exitCode: 3 });
    expect(await outputOf(terminal, 'echo "$KEPT"')).toBe('yes\n');
    expect(await outputOf(terminal, 'echo "$AGENT_PROCESS_MARK"')).not.toBe(mark);
  });

  test('reads each command from a file that is new, and leaves none of them behind or in its errors', async () => {
    const { open, home } = fixture(PLAIN);
    const terminal = open();
    const first = await outputOf(terminal, 'broken() { no-such-program; }; echo "${__command##*/}"');
    expect(await outputOf(terminal, 'echo "${__command##*/}"')).not.toBe(first);
    expect(await outputOf(terminal, 'broken')).toBe('shell: line 1: no-such-program: command not found\n');
    expect(globSync('**/command-*', { cwd: join(home, 'terminals') })).toEqual([]);
  });

  test("answers a Windows console's queries, and is not misled by a reply that nothing reads", async () => {
    const terminal = fixture(PLAIN, { platform: 'win32' }).open();
    const asks = 'stty -echo </dev/tty; printf "\\033[6n"; read -r -d R reply </dev/tty; echo "${reply#*[}"';
    expect(await outputOf(terminal, asks)).toBe('50;1\n');
    await run(terminal, String.raw`printf '\033[c'`);
    expect(await outputOf(terminal, 'echo next')).toBe('next\n');
  });

  test("gives the user's own shell on Windows the editor and pager that they have", () => {
    const { spec } = fixture(PLAIN, { platform: 'win32' });
    const context = { platform: 'win32', spec, environment: { PAGER: 'less' } };
    const { env } = usersShell(context, false);
    expect(withVariables(UNATTENDED, env)).toEqual({
      PAGER: 'less',
      TERM: 'xterm-256color',
      COLORTERM: 'truecolor',
      TERM_PROGRAM: 'Muster',
    });
  });

  test('names a missing folder, and works once it is back', async () => {
    const { open, root } = fixture(PLAIN);
    const terminal = open();
    rmSync(root, { recursive: true });
    await expect(run(terminal, 'ls')).rejects.toThrow(`The folder ${root} is gone`);
    writeFiles(root, { back: '' });
    expect(await outputOf(terminal, 'ls')).toBe('back\n');
    await expect(run(terminal, 'echo \0')).rejects.toThrow('NUL');
  });

  test('names a home that it cannot write to, and works once it can', async () => {
    const { open, home } = fixture(SANDBOXED);
    const terminal = open();
    writeFiles(home, { terminals: 'in the way' });
    await expect(run(terminal, 'true')).rejects.toThrow(`Check that ${home} is writable`);
    rmSync(join(home, 'terminals'));
    expect(await outputOf(terminal, 'echo works')).toBe('works\n');
  });

  test('is ended, in the middle of a command, with all the others', async () => {
    const { open, terminals, home } = fixture(PLAIN);
    const started = Promise.withResolvers<string>();
    const running = run(open(), 'echo on; sleep 99', { onOutput: started.resolve });
    await started.promise;
    await terminals[Symbol.asyncDispose]();
    expect(await running).toMatchObject({ exitCode: null, timedOut: false });
    expect(readdirSync(join(home, 'terminals'))).toEqual([]);
  });
});
