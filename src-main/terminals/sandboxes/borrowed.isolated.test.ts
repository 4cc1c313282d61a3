import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { fixture, outputOf, READ_ONLY, run, SANDBOXED, useSupport, writeFiles } from '../testing/fixture';

function borrow(original: string, root: string, ...names: string[]) {
  return names.map((name) => ({ source: join(original, name), target: join(root, name) }));
}

describe.runIf(process.platform === 'linux')('borrowed folders in the sandbox', () => {
  test.each(['disk', 'memory'])("take writes that never reach the user's copy (%s)", async (overlays) => {
    const { open, root, original, terminals } = fixture(SANDBOXED);
    useSupport({ overlays });
    const odd = 'a,b:c d/node_modules';
    writeFiles(original, { 'node_modules/kept': 'kept\n', 'node_modules/old/file': '', [`${odd}/dep`]: 'dep\n' });
    expect((await terminals.abilities(SANDBOXED, false)).mountsBorrowed).toBe(true);
    const borrowed = borrow(original, root, 'node_modules', odd, 'gone');
    const terminal = open({ borrowed });
    const change = 'echo more >>node_modules/kept && rm -r node_modules/old && touch node_modules/new';
    expect(await outputOf(terminal, `${change} && ls -1 node_modules && cat '${odd}/dep' && id -u; exit`)).toBe(
      `kept\nnew\ndep\n${process.getuid!()}\n`,
    );
    expect(await outputOf(terminal, 'cat node_modules/kept')).toBe('kept\nmore\n');
    const other = join(root, '..', 'two');
    writeFiles(other, { file: '' });
    const neighbour = open({ root: other, borrowed: borrow(original, other, 'node_modules') });
    expect(await outputOf(neighbour, 'cat node_modules/kept')).toBe('kept\n');
    expect(readdirSync(join(original, 'node_modules')).sort()).toEqual(['kept', 'old']);
    expect(readFileSync(join(original, 'node_modules/kept'), 'utf8')).toBe('kept\n');
  });

  test.each(['disk', 'memory'])('lack what is withheld (%s)', async (overlays) => {
    const { open, root, original } = fixture(SANDBOXED);
    useSupport({ overlays });
    writeFiles(original, { 'data/rows': '', 'data/deep/.env': 'made-up', 'data/secrets/key': 'made-up' });
    const borrowed = [{ ...borrow(original, root, 'data')[0], withheld: ['deep/.env', 'secrets'] }];
    expect(await outputOf(open({ borrowed }), 'find data | sort')).toBe('data\ndata/deep\ndata/rows\n');
  });

  test('can be deleted at the second try, in every shell', async () => {
    const { open, root, original } = fixture(SANDBOXED);
    writeFiles(original, { 'target/debug/old': '', 'other/kept': '' });
    const terminal = open({ borrowed: borrow(original, root, 'target', 'other') });
    await using job = terminal.another();
    expect(await outputOf(job, 'ls target')).toBe('debug\n');
    expect(await run(terminal, 'false')).toEqual({ exitCode: 1, timedOut: false, output: '', notes: [] });
    const clean = 'rm -rf target && mkdir target && touch target/new';
    const notes = [expect.stringMatching(/mounted target from.*run it again/)];
    expect(await run(terminal, clean)).toMatchObject({ exitCode: 1, mayRetry: true, notes });
    expect(await run(terminal, clean)).toMatchObject({ exitCode: 0, notes: [] });
    await run(terminal, 'exit');
    for (const shell of [job, terminal]) expect(await outputOf(shell, 'ls target; ls other')).toBe('new\nkept\n');
    expect(existsSync(join(original, 'target/debug/old'))).toBe(true);
  });

  test('are read-only through links where nothing can mount them', async () => {
    const { open, root, original, terminals } = fixture(SANDBOXED);
    useSupport({ overlays: null });
    writeFiles(original, { 'node_modules/dep': 'dep\n' });
    symlinkSync(join(original, 'node_modules'), join(root, 'node_modules'));
    expect((await terminals.abilities(SANDBOXED, false)).mountsBorrowed).toBe(false);
    const terminal = open({ borrowed: borrow(original, root, 'node_modules') });
    expect(await outputOf(terminal, 'cat node_modules/dep')).toBe('dep\n');
    expect(await run(terminal, 'touch node_modules/dep')).toMatchObject(READ_ONLY);
  });

  test('are not mounted through a link that a command left in their place', async () => {
    const { open, root, original, user } = fixture(SANDBOXED);
    writeFiles(original, { 'app/node_modules/dep': '' });
    const terminal = open({ borrowed: borrow(original, root, 'app/node_modules') });
    expect(await run(terminal, `mv app moved && ln -s ${user} app; exit`)).toMatchObject({ exitCode: 0 });
    expect(await outputOf(terminal, 'echo works')).toBe('works\n');
    expect(readdirSync(user)).toEqual([]);
  });

  test('that the user deletes meanwhile do not break the terminal', async () => {
    const { open, root, original } = fixture(SANDBOXED);
    writeFiles(original, { 'target/old': '' });
    const terminal = open({ borrowed: borrow(original, root, 'target') });
    await run(terminal, 'true');
    rmSync(join(original, 'target'), { recursive: true });
    expect(await run(terminal, 'cat target/old')).toMatchObject({ exitCode: 1, notes: [] });
    expect(await outputOf(terminal, 'mkdir -p target; echo new >target/new; cat target/new')).toBe('new\n');
  });

  test('do not bring back a folder that a command has moved', async () => {
    const { open, root, original } = fixture(SANDBOXED);
    writeFiles(original, { 'app/node_modules/dep': '' });
    const terminal = open({ borrowed: borrow(original, root, 'app/node_modules') });
    await run(terminal, 'mv app moved; exit');
    expect(await outputOf(terminal, 'ls')).toBe('moved\n');
  });

  test("run an editable install against the worktree's code", async () => {
    const { open, root, original } = fixture(SANDBOXED, { realUser: true });
    writeFiles(original, { 'src/shop.py': 'PRICE = "old"\n' });
    writeFiles(root, { 'src/shop.py': 'PRICE = "old"\n' });
    execFileSync('python3', ['-m', 'venv', '--without-pip', '.venv'], { cwd: original });
    const python = (code: string) =>
      execFileSync(join(original, '.venv/bin/python'), ['-c', code], { encoding: 'utf8' }).trim();
    writeFileSync(join(python('import site; print(site.getsitepackages()[0])'), 'shop.pth'), join(original, 'src'));
    const script = `#!/bin/sh\nexec "${original}/.venv/bin/python" -c 'import shop; print(shop.PRICE)'`;
    writeFiles(original, { '.venv/bin/price': script }, 0o755);
    const terminal = open({ borrowed: borrow(original, root, '.venv') });
    expect(await outputOf(terminal, `echo 'PRICE = "changed"' >src/shop.py; .venv/bin/price`)).toBe('changed\n');
    expect(python('import shop; print(shop.PRICE)')).toBe('old');
  });
});
