import { existsSync, mkdirSync, readdirSync, readFileSync, readlinkSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { pack } from 'tar-stream';
import { describe, expect, test } from 'vitest';
import { fixture, PLAIN, writeFiles } from '../../../terminals/testing/fixture';
import { Mirror } from './mirror';

/** A mirror beside a folder that it must never touch. What it is told comes from a machine that lies. */
function mirrorOf(platform: NodeJS.Platform = 'linux') {
  const { root, original: outside } = fixture(PLAIN);
  writeFiles(outside, { precious: 'kept' });
  writeFiles(root, { '.git/config': 'kept' });
  const mirror = new Mirror({ withRoot: (job) => job(root) } as never, platform);
  const listing = (paths: string[], size = 1) =>
    Buffer.from(paths.map((path) => `-rw-r--r-- ${size} 1 1.5 ${path}//\n`).join(''));
  async function send(members, listed = members.map(({ name }) => name)) {
    const archive = pack();
    for (const { text = 'x', ...header } of members) archive.entry(header, header.type ? undefined : text);
    archive.finalize();
    await mirror.take({ listed: listing(listed), files: await buffer(archive as never) });
  }
  const isUntouched = () => {
    expect([readdirSync(outside), readFileSync(join(outside, 'precious'), 'utf8')]).toEqual([['precious'], 'kept']);
    expect(readFileSync(join(root, '.git/config'), 'utf8')).toBe('kept');
  };
  return { mirror, root, outside, send, listing, isUntouched };
}

const link = (name: string, linkname: string) => ({ name, linkname, type: 'symlink' });

describe.runIf(process.platform !== 'win32')('a mirror', () => {
  test.each(['./../a', './a/../../b', '/etc/a', './/etc/a', './', '.', './.git/config', './a/.git', './a\0b'])(
    'takes no word of the path %j',
    async (path) => {
      const { mirror, listing, isUntouched } = mirrorOf();
      await expect(mirror.take({ listed: listing([path]) })).rejects.toThrow('not in the workspace');
      await expect(mirror.take({ gone: Buffer.from(`${path}\n`) })).rejects.toThrow('not in the workspace');
      isUntouched();
    },
  );

  test('writes only the files that were listed', async () => {
    const { send, root, outside, isUntouched } = mirrorOf();
    const names = ['./a', './b', '../a', join(outside, 'precious'), '.git/config'];
    await send(
      names.map((name) => ({ name })),
      ['./a'],
    );
    expect(readdirSync(root)).toEqual(['.git', 'a']);
    isUntouched();
  });

  test("neither writes nor deletes through a link of the project's own", async () => {
    const { mirror, send, root, outside, isUntouched } = mirrorOf();
    for (const name of ['one', 'two']) symlinkSync(outside, join(root, name));
    symlinkSync(join(outside, 'precious'), join(root, 'three'));
    await mirror.take({ gone: Buffer.from('./one/precious\n') });
    await send([{ name: './two/precious' }, { name: './three' }]);
    expect(['two/precious', 'three'].map((path) => readFileSync(join(root, path), 'utf8'))).toEqual(['x', 'x']);
    isUntouched();
  });

  test.each(['/etc', '../..', '../x/../..', 'here/..', '..\\..', 'C:x', '../.git/hooks'])(
    'refuses a link in a folder to %s',
    async (target) => {
      const { mirror, send, root } = mirrorOf();
      await send([link('./dir/here', '..'), link('./dir/out', target)]);
      expect([readdirSync(join(root, 'dir')), readlinkSync(join(root, 'dir/here'))]).toEqual([['here'], '..']);
      expect([...mirror.refused]).toEqual([['dir/out', 'is a link that leads outside your folder']]);
    },
  );

  test('makes no hard link, device or setuid file', async () => {
    const { send, root, outside } = mirrorOf();
    await send([
      { name: './hard', type: 'link', linkname: join(outside, 'precious') },
      { name: './device', type: 'character-device' },
      { name: './tool', mode: 0o4777 },
    ]);
    expect(readdirSync(root)).toEqual(['.git', 'tool']);
    expect(statSync(join(root, 'tool')).mode & 0o7122).toBe(0o100);
  });

  test('goes by the size that a file has, and not by the size that was listed', async () => {
    const { mirror, send, root } = mirrorOf();
    await send([{ name: './small', text: Buffer.alloc(100 * 2 ** 20 + 1) }]);
    expect([existsSync(join(root, 'small')), mirror.refused.get('small')]).toEqual([
      false,
      expect.stringContaining('100 MB'),
    ]);
  });

  test('asks for no more than a gigabyte in all', async () => {
    const { mirror, listing } = mirrorOf();
    await mirror.take({ listed: listing(['./a'], 50 * 2 ** 20) });
    expect(mirror.admits(mirror.owed.get('a')!, 900 * 2 ** 20)).toBe(true);
    expect(mirror.admits(mirror.owed.get('a')!, 990 * 2 ** 20)).toBe(false);
    expect(mirror.refused.get('a')).toContain('1 GB');
  });

  test('on Windows refuses the names that Windows misreads, and keeps a link as a file', async () => {
    const { mirror, send, root } = mirrorOf('win32');
    const unfit = ['a\\..\\..\\b', 'nul.txt', 'a:stream', 'GIT~1/config'];
    await send([...unfit.map((name) => ({ name: `./${name}` })), link('./link', 'a')]);
    expect([...mirror.refused.keys()]).toEqual(unfit);
    expect([readdirSync(root), readFileSync(join(root, 'link'), 'utf8')]).toEqual([['.git', 'link'], 'a']);
  });

  test('deletes nothing of a move until the files have come, so that a loss in between loses none', async () => {
    const { mirror, send, listing, root } = mirrorOf();
    writeFiles(root, { 'src/a': 'x', 'src/b': 'x' });
    await mirror.take({ gone: Buffer.from('./src\n./src/a\n./src/b\n'), listed: listing(['./lib/a', './lib/b']) });
    await send([{ name: './lib/a' }], []);
    expect([readdirSync(join(root, 'src')), readdirSync(join(root, 'lib'))]).toEqual([['a', 'b'], ['a']]);
    await send([{ name: './lib/b' }], []);
    expect(readdirSync(root)).toEqual(['.git', 'lib']);
  });

  test('keeps a write that the machine has yet to see', async () => {
    const { mirror, send, root } = mirrorOf();
    mkdirSync(join(root, 'dir'));
    writeFiles(root, { 'dir/a': 'newer' });
    using _writing = mirror.writing(['dir/a']);
    await mirror.take({ gone: Buffer.from('./dir\n./dir/a\n') });
    await send([{ name: './dir/a', text: 'older' }]);
    expect(readFileSync(join(root, 'dir/a'), 'utf8')).toBe('newer');
  });
});
