import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { useSupport } from '../../../terminals/testing/fixture';
import { call, delegates, harness, runs, textOf, writes } from '../../testing/harness';

const one = (steps, options = {}) => harness({ main: [delegates([{ goal: 'a' }]), 'done'], a: steps }, options);
const resultsOf = (h) =>
  h.requestsOf('a').map((request) => request.messages.findLast(({ role }) => role === 'tool')?.text);
const large = (folder: string) =>
  Object.fromEntries(Array.from({ length: 2001 }, (_, index) => [`${folder}/old/${index}`, '']));

describe.runIf(process.platform === 'linux')("a subagent in the user's surroundings", () => {
  test('is told its branch, verify command, network, ports and limit, and what its copy lacks', async () => {
    const settings = {
      landing: { verifyCommand: 'make check' },
      sandbox: { network: false },
      delegation: { timeoutSeconds: 90 },
    };
    const h = await one([runs('true'), 'ok'], { settings, files: { '.gitignore': '.env\n' } });
    h.write({ '.env': 'A=1' });
    await h.turn();
    const [first, second] = h.requestsOf('a');
    for (const fact of ['branch is "main"', '`make check`', 'network is off', 'shares your ports', '90 seconds'])
      expect(first.system).toContain(fact);
    expect(textOf(second)).toMatch(/Your copy lacks.*\.env/);
    expect(h.requestsOf('main')[0].system).toMatch(/branch is "main"[^]*`make check`[^]*no network/);
  });

  test('is told when ports are shared', async () => {
    useSupport({ pasta: null });
    const h = await one([runs('echo "$PORT"'), 'ok']);
    await h.turn();
    expect(h.requestsOf('a')[0].system).toMatch(/Ports are shared.*PORT/);
    expect(resultsOf(h)[1]).toMatch(/^\d{5}\n/);
  });

  test("reads and writes a mounted folder with its file tools as its terminal sees it, and leaves the user's alone", async () => {
    const h = await one(
      [
        runs('echo built >out/log.txt; rm out/old/1; cat out/report.md'),
        call('read_file', { path: 'out/log.txt' }),
        call('glob', { pattern: 'out/old/1' }),
        writes('out/report.md', 'report'),
        () => call('edit_file', { path: join(h.dir, 'out/theirs.md'), oldText: 'user', newText: 'run' }),
        runs('cat out/report.md out/theirs.md'),
        'ok',
      ],
      { files: { '.gitignore': 'out/\n' } },
    );
    h.write({ ...large('out'), 'out/theirs.md': 'user' });
    const before = h.contents();
    await h.turn();
    const [, , read, globbed, , , seen] = resultsOf(h);
    expect([read, globbed, seen]).toEqual([
      '1\tbuilt\n',
      expect.stringContaining('No files match'),
      'reportrun\nExit code: 0',
    ]);
    expect(h.contents()).toEqual({ ...before, 'out/report.md': 'report' });
    expect(h.run('a').change).toMatchObject({ ignored: ['out/log.txt'], notLanded: ['out/theirs.md'] });
  });

  test('has its generated files again when it is resumed, and is told what is gone', async () => {
    const generates = 'echo 1.0 >_version.py; mkdir -p node_modules/added; touch node_modules/added/i.js a.txt';
    const h = await one([runs(generates), 'ok', runs('cat _version.py'), 'ok'], {
      files: { '.gitignore': '_version.py\n' },
    });
    h.write({ 'node_modules/old/i.js': '' });
    await h.turn();
    await h.resume('a');
    expect(resultsOf(h)[3]).toBe('1.0\nExit code: 0');
    expect(textOf(h.requestsOf('a')[3])).toMatch(/installed in node_modules\/ is gone/);
    expect([h.read('a.txt'), h.read('_version.py')]).toEqual(['', null]);
  });

  test("lands the rest when it stubs the user's secret, and never sees the real one", async () => {
    const steps = [writes('.env', 'stub'), writes('a.txt', 'a'), 'ok', runs('cat .env'), 'ok'];
    const h = await one(steps, { files: { '.gitignore': '.env\n' } });
    h.write({ '.env': 'REAL=1' });
    await h.turn();
    expect([h.run('a').landing.state, h.read('a.txt'), h.read('.env')]).toEqual(['landed', 'a', 'REAL=1']);
    expect(h.mainText()).toMatch(/<report[^]*\.env[^]*<\/report>/);
    await h.message('a', 'Look again.');
    expect(resultsOf(h)[4]).toBe('stub\nExit code: 0');
  });

  test("does not get the user's secrets by reading their own folder either, until they are included", async () => {
    const reads = ['.env', 'secrets/a', 'fixture.key'].map((path) => ({ name: 'read_file', args: { path } }));
    const main = [delegates([{ goal: 'a', tools: ['read'] }]), 'done'];
    const files = { '.gitignore': '.env\nsecrets/\n', 'fixture.key': 'tracked' };
    const h = await harness({ main: (request) => main[request.step % 2], a: [{ calls: reads }, 'ok'] }, { files });
    h.write({ '.env': 'A=1', 'secrets/a': 'B=2' });
    await h.turn();
    const refused = expect.stringMatching(/looks like a secret.*worktreeinclude/);
    expect(h.requestsOf('a').at(-1).results).toEqual([refused, refused, '1\ttracked']);
    await h.conversation.project.folder().include(['.env']);
    await h.turn();
    expect(h.requestsOf('a').at(-1).results).toEqual(['1\tA=1', refused, '1\ttracked']);
  });

  test('is not credited with what the set-up command wrote', async () => {
    const h = await one([writes('a.txt', 'a'), runs('touch own.gen'), 'ok'], {
      files: { '.gitignore': '.env\n*.gen\n' },
    });
    h.write({ '.env': 'REAL=1' });
    h.setProject('setupCommand', 'mkdir -p node_modules/z; touch .env set-up.gen node_modules/z/i.js');
    await h.turn();
    const { ignored, notLanded, unsaved } = h.run('a').change;
    expect([ignored, notLanded, unsaved]).toEqual([['own.gen'], undefined, undefined]);
  });

  test('has a set-up command that can copy a file from the project, once the user has included it', async () => {
    const h = await one([runs('cat .env.test'), 'ok'], { files: { '.gitignore': '.env*\n' } });
    h.write({ '.env': 'A=1\n' });
    h.setProject('setupCommand', `cp "${h.dir}/.env" .env.test`);
    await h.turn();
    expect(textOf(h.requestsOf('a')[1])).toMatch(/set-up command[^]*lacks the user's \.env.*worktreeinclude/);
    await h.conversation.project.folder().include(['.env']);
    h.server.script = (request) =>
      request.first === 'a'
        ? [runs('cat .env.test'), 'ok'][request.step]
        : request.last.role === 'tool'
          ? 'done'
          : delegates([{ goal: 'a' }]);
    await h.turn();
    expect(resultsOf(h).at(-1)).toBe('A=1\nExit code: 0');
  });
});

describe.runIf(process.platform === 'linux')('verify in those surroundings', () => {
  const verified = (verifyCommand: string, files, steps) =>
    one(steps, { files, settings: { landing: { verifyCommand } } });

  test("a build by file times cannot pass on the user's output, however new that is", async () => {
    const files = { '.gitignore': 'build/\n', 'a.c': 'good\n', 'b.c': 'good\n' };
    const builds = 'for f in a b; do if [ $f.c -nt build/$f.o ]; then cp $f.c build/$f.o; echo built $f; fi; done';
    const steps = [runs(`echo bad >a.c; touch -d 2001-01-01 a.c`), 'ok'];
    const h = await verified(`${builds}; ! grep bad build/*.o`, files, steps);
    h.write({ 'build/a.o': 'good\n', 'build/b.o': 'good\n' });
    await h.turn();
    expect(h.run('a').landing.verification).toMatchObject({
      outcome: 'failed',
      output: expect.stringContaining('built a'),
    });
    expect(h.read('build/a.o')).toBe('good\n');
  });

  test('what a deleted source left in the output cannot make it pass', async () => {
    const files = { '.gitignore': 'dist/\n', 'src/a.js': "require('./b.js')", 'src/b.js': '' };
    const h = await verified('mkdir -p dist; cp src/* dist; node dist/a.js', files, [runs('rm src/b.js'), 'ok']);
    h.write({ 'dist/a.js': files['src/a.js'], 'dist/b.js': '' });
    await h.turn();
    expect(h.run('a').landing).toMatchObject({ state: 'verify_failed', verification: { outcome: 'failed' } });
  });

  test('a command that first deletes a mounted folder passes', async () => {
    const command = 'cd src && rm -r ../target && mkdir ../target';
    const h = await verified(command, { '.gitignore': 'target/\n', 'src/a': '' }, [writes('b', ''), 'ok']);
    h.write(large('target'));
    await h.turn();
    expect(h.run('a').landing).toMatchObject({ state: 'landed', verification: { outcome: 'passed' } });
    expect(existsSync(join(h.dir, 'target/old/0'))).toBe(true);
  });

  test('a failure before `| tee` holds the work', async () => {
    const h = await verified('test ! -e bad | tee /tmp/log', { a: '' }, [writes('bad', ''), 'ok']);
    await h.turn();
    expect(h.run('a').landing.verification).toMatchObject({
      outcome: 'failed',
      output: '[exit code 1, inside a pipe]',
    });
  });
});
