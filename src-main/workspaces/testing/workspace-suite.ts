import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { describe, expect, test, vi } from 'vitest';
import type { Program } from '../../terminals/program';
import { outputOf, run, stubbornProcesses } from '../../terminals/testing/fixture';
import type { Workspace } from '../workspace';
import { overWire } from './over-wire';

export interface Subject {
  workspace: Workspace;
  /** The user's folder, and Muster's home. */
  project: string;
  home: string;
  /** The paths in which a captured tree differs from the one that the workspace began with. */
  changedIn: (tree: string) => Promise<string[]>;
}

/** Opens a workspace on a project that has these files committed, and closes it when the test ends. */
export type OpenSubject = (files: Record<string, string>, options?: { network: boolean }) => Promise<Subject>;

export function sh(script: string, ...args: string[]): Program {
  return { file: 'sh', args: ['-c', script, 'sh', ...args] };
}

export async function runToEnd(workspace: Workspace, program: Program, input = '') {
  const { stdin, stdout, stderr, exited } = await workspace.spawn(program);
  stdin.end(input);
  return { stdout: await text(stdout), stderr: await text(stderr), code: await exited };
}

/** What every kind of workspace must do. It reaches a workspace's files only through the workspace. */
export function workspaceSuite(open: OpenSubject, { confined }: { confined: boolean }) {
  describe('the file operations', () => {
    const reach = { only: null };
    const { signal } = new AbortController();
    async function openFiles(given: Record<string, string>) {
      const subject = await open(given);
      const { files } = overWire(await subject.workspace.files());
      const shell = async (command: string) => outputOf(await subject.workspace.terminal(), command);
      const read = (path: string, changes = {}) =>
        files.read({ path, purpose: 'read', reach, length: 100, ...changes });
      const write = (path: string, approved = path) =>
        files.write({ path, approved, bytes: Buffer.from('new'), reach });
      return { ...subject, files, shell, read, write };
    }

    test('read a part of a file by its resolved path, and tell of one that is missing', async () => {
      const { read, shell } = await openFiles({ 'src/a': '0123456789' });
      await shell('ln -s src link');
      expect(await read('./link/a', { offset: 2, length: 3 })).toEqual({
        path: 'src/a',
        content: { size: 10, bytes: new TextEncoder().encode('234') },
      });
      expect(await read('link/b')).toEqual({ path: 'src/b', content: null });
    });

    test('write where the terminal reads, making folders and keeping the mode', async () => {
      const { write, shell } = await openFiles({ tool: 'old' });
      await shell('chmod 750 tool');
      await write('tool');
      await write('deep/er/a');
      expect(await shell('stat -c %a tool; cat tool deep/er/a')).toBe('750\nnewnew');
    });

    test('list and search all but ignored files, up to a limit', async () => {
      const { files, shell } = await openFiles({ '.gitignore': 'a.ts\n', 'b.ts': 'hit', 'c.ts': 'hit', 'd.ts': 'hit' });
      await shell('echo hit >a.ts');
      expect(await files.list({ pattern: '*.ts', limit: 2, reach }, signal)).toEqual({
        paths: ['b.ts', 'c.ts'],
        total: 3,
        ignored: 'none',
      });
      expect(await files.search({ paths: ['.'], pattern: 'h.t', context: 0, limit: 1, reach }, signal)).toEqual([
        { path: 'b.ts', number: 1, rest: ':1:hit' },
      ]);
    });

    test("give git's view of the workspace", async () => {
      const { files, write } = await openFiles({ a: 'old' });
      await write('a');
      expect(await files.git(['status', '--short'], signal)).toBe(' M a\n');
    });

    test('each refuse a way out, by a path or by a link', async () => {
      const { files, read, write, shell, home } = await openFiles({});
      await shell(`ln -s "${home}" link`);
      for (const path of ['../a', join(home, 'a'), 'link/a']) {
        for (const operation of [
          () => files.resolve({ path, purpose: 'git', reach }),
          () => read(path),
          () => write(path),
          () => files.list({ pattern: `${path}/*`, limit: 9, reach }, signal),
          () => files.search({ paths: [path], pattern: 'a', context: 0, limit: 9, reach }, signal),
        ])
          await expect(operation(), path).rejects.toThrow('outside your folder');
      }
      expect(existsSync(join(home, 'a'))).toBe(false);
    });

    test("refuse .git, a pipe, a path that has moved, and what is not a sealed run's", async () => {
      const { read, write, shell } = await openFiles({ a: '', b: '' });
      await shell('mkfifo pipe');
      await expect(write('.git/config')).rejects.toThrow('in a .git folder');
      await expect(read('pipe')).rejects.toThrow('not a regular file');
      await expect(write('a', 'b')).rejects.toThrow('b moved');
      await expect(read('b', { reach: { only: ['a'] } })).rejects.toThrow('can only read these files: a');
    });
  });

  describe('a spawned program', () => {
    test('has three separate pipes, starts in the folder, and gives its exit code', async () => {
      const { workspace } = await open({ a: 'file\n' });
      const program = sh('cat a -; echo complaint >&2; test -t 0 || test -t 1 || exit 3');
      expect(await runToEnd(workspace, program, 'é\r\n\x03\x04')).toEqual({
        stdout: 'file\né\r\n\x03\x04',
        stderr: 'complaint\n',
        code: 3,
      });
    });

    test('answers while its input is still open', async () => {
      const { workspace } = await open({});
      await using cat = await workspace.spawn({ file: 'cat', args: [] });
      cat.stdin.write('ping');
      expect(String(await once(cat.stdout, 'data'))).toBe('ping');
    });

    test('keeps its output for a reader who comes after its end', async () => {
      const { workspace } = await open({});
      const { stdout, exited } = await workspace.spawn(sh('echo early'));
      await exited;
      expect(await text(stdout)).toBe('early\n');
    });

    test("gets its arguments and its own variables as plain text, and no provider's key", async () => {
      const { workspace } = await open({});
      vi.stubEnv('OPENAI_API_KEY', 'made-up');
      const odd = `it's "$(echo run)" \`echo run\` \\ *\n$HOME`;
      const program = {
        ...sh('printf "%s|" "$1" "$OWN_TOKEN" "$OPENAI_API_KEY" "$PAGER"', odd),
        env: { OWN_TOKEN: odd },
      };
      expect((await runToEnd(workspace, program)).stdout).toBe(`${odd}|${odd}||cat|`);
    });

    test('is named when it is missing', async () => {
      const { workspace } = await open({});
      await expect(workspace.spawn({ file: 'no-such-agent', args: [] })).rejects.toThrow(
        'no-such-agent could not start: it was not found',
      );
    });

    test.runIf(confined)("shares the terminal's folder and private temporary files", async () => {
      const { workspace } = await open({});
      await run(await workspace.terminal(), 'echo one >a; echo two >"$TMPDIR/b"');
      const program = sh('cat a "$TMPDIR/b"');
      expect((await runToEnd(workspace, program)).stdout).toBe('one\ntwo\n');
    });

    test(`${confined ? 'cannot' : 'can'} write to the user's project or to Muster's home`, async () => {
      const { workspace, project, home, changedIn } = await open({});
      const outside = [project, home].map((dir) => join(dir, 'outside'));
      await runToEnd(workspace, sh('touch "$1"; touch "$2"; touch inside', ...outside));
      expect(outside.map((path) => existsSync(path))).toEqual([!confined, !confined]);
      expect(await changedIn((await workspace.capture([])).tree)).toContain('inside');
    });

    test.each(['it is disposed of', 'it exits', 'the workspace is disposed of'])(
      'leaves no process when %s',
      async (end) => {
        const { workspace } = await open({});
        const stubborn = stubbornProcesses();
        const program = await workspace.spawn(sh(`${stubborn.command}\nread -r line`));
        await stubborn.started();
        if (end === 'it exits') await (program.stdin.end(), program.exited);
        else await (end === 'it is disposed of' ? program : workspace)[Symbol.asyncDispose]();
        expect(stubborn.find()).toEqual([]);
        expect(await program.exited).not.toBe(0);
      },
    );

    test('is ended by a disposal that comes while it starts, and none starts afterwards', async () => {
      const { workspace } = await open({});
      const stubborn = stubbornProcesses();
      const starting = workspace.spawn(sh(stubborn.sleep));
      await workspace[Symbol.asyncDispose]();
      expect(stubborn.find()).toEqual([]);
      expect(await (await starting).exited).not.toBe(0);
      await expect(workspace.spawn(sh('true'))).rejects.toThrow('closed');
    });
  });

  describe('the terminal', () => {
    test('is one lasting shell', async () => {
      const { workspace } = await open({ 'src/a': 'one\n' });
      await run(await workspace.terminal(), 'cd src; export KEPT=yes');
      expect(await outputOf(await workspace.terminal(), 'cat a; echo $KEPT')).toBe('one\nyes\n');
    });

    test('leaves no process when the workspace is disposed of', async () => {
      const { workspace } = await open({});
      const stubborn = stubbornProcesses();
      await run(await workspace.terminal(), stubborn.command);
      await stubborn.started();
      await workspace[Symbol.asyncDispose]();
      expect(stubborn.find()).toEqual([]);
    });
  });

  test('a capture holds what was changed, and of ignored files only those that it is given', async () => {
    const { workspace, project, changedIn } = await open({ '.gitignore': '*.log\n', same: '', gone: '' });
    await run(await workspace.terminal(), 'rm gone; touch new kept.log other.log');
    expect(await changedIn((await workspace.capture(['kept.log'])).tree)).toEqual(['gone', 'kept.log', 'new']);
    expect(existsSync(join(project, 'new'))).toBe(false);
  });
}
