import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { call, delegates, drive, harness, never, runs, writes } from '../../testing/harness';

const one = [delegates([{ goal: 'a' }]), 'done'];
const FILES = {
  '.gitignore': 'node_modules\n*.log\n',
  'src/a.js': 'a\n',
  'src/deep/b.js': 'b\n',
  'my docs/c.md': 'c\n',
};
const RENAME = `perl -e 'rename("src", "lib") or die "$!"'`;
const results = (h, goal = 'a') =>
  h.journal.eventsOf(h.run(goal).id).flatMap(({ type, text }) => (type === 'tool_ended' ? text : []));
const names = (h) => Object.keys(h.contents()).filter((name) => name !== '.gitignore');

describe.runIf(process.platform === 'linux')('in a worktree that is an overlay', () => {
  test.for<[string, string[]]>([
    ['git mv src lib', ['lib/a.js', 'lib/deep/b.js', 'my docs/c.md']],
    ['git mv -v -- src/ "my docs/"', ['my docs/c.md', 'my docs/src/a.js', 'my docs/src/deep/b.js']],
    ['mkdir all && git mv src "my docs" all', ['all/my docs/c.md', 'all/src/a.js', 'all/src/deep/b.js']],
    [`bash -lc 'git mv src lib' 2>/dev/null`, ['lib/a.js', 'lib/deep/b.js', 'my docs/c.md']],
    [`sh -c 'git -c a.b=c -C src mv deep ../top'`, ['my docs/c.md', 'src/a.js', 'top/b.js']],
  ])('%s moves the folder, and git knows it', async ([command, after]) => {
    const h = await harness({ main: one, a: [runs(`${command} && git status --short`), 'done'] }, { files: FILES });
    await h.turn();
    expect(results(h)[0]).toMatch(/^(Renaming .*\n)*(R  .*\n)+Exit code: 0$/);
    expect(names(h)).toEqual(after);
  });

  test('a git mv that cannot work fails as git says, and moves nothing', async () => {
    const h = await harness(
      { main: one, a: [runs('git mv src missing/lib; git mv nothing x; ls'), 'done'] },
      { files: FILES },
    );
    await h.turn();
    expect(results(h)[0]).toMatch(/No such file or directory\nfatal: bad source.*\n'my docs' +src\n/);
    expect(h.run('a').change.files).toEqual([]);
  });

  test.for(['git mv', 'mv'])(
    '%s takes along the dependencies that are mounted in a folder, and frees its name',
    async (mv) => {
      const moves = `echo new > src/.new && ${mv} src/ tmp && ${mv} tmp lib && ${mv} "my docs" src`;
      const look = 'cat lib/deep/node_modules/x lib/node_modules/y && ls src';
      const h = await harness({ main: one, a: [runs(`${moves} && ${look}`), 'done'] }, { files: FILES });
      const mounted = { 'src/deep/node_modules/x': 'deep\n', 'src/node_modules/y': 'top\n' };
      h.write(mounted);
      await h.turn();
      expect(results(h)[0]).toBe('deep\ntop\nc.md\nExit code: 0');
      expect(names(h)).toEqual(['lib/.new', 'lib/a.js', 'lib/deep/b.js', 'src/c.md', ...Object.keys(mounted)]);
      expect(h.run('a').change.unsaved).toBeUndefined();
    },
  );

  test('mv takes a mounted folder along to a target that is named first, and fails in its own words', async () => {
    const command = 'mv -t "my docs" src && cat "my docs/src/node_modules/y"; mv src x';
    const h = await harness({ main: one, a: [runs(command), 'done'] }, { files: FILES });
    h.write({ 'src/node_modules/y': 'top\n' });
    await h.turn();
    expect(results(h)[0]).toMatch(/^top\nmv: cannot stat .src.: No such file or directory\nExit code: 1$/);
  });

  test('git mv moves the folder that the shell is in, and says that the shell is left behind', async () => {
    const h = await harness({ main: one, a: [runs('cd src && git mv ../src ../lib'), 'done'] }, { files: FILES });
    await h.turn();
    expect(results(h)[0]).toMatch(/^The folder that your shell is in moves.+\nExit code: 0$/);
    expect(names(h)).toEqual(['lib/a.js', 'lib/deep/b.js', 'my docs/c.md']);
  });

  test("another program's rename fails with a way round it, which works", async () => {
    const steps = [runs(RENAME), runs(`mv src src.tmp && mv src.tmp src && ${RENAME}`), 'done'];
    const h = await harness({ main: one, a: steps }, { files: FILES });
    await h.turn();
    expect(results(h)[0]).toMatch(/cross-device[^]+mv DIR DIR\.tmp && mv DIR\.tmp DIR.+plain checkouts/);
    expect(names(h)).toEqual(['lib/a.js', 'lib/deep/b.js', 'my docs/c.md']);
  });

  test('a project that chooses plain checkouts has no such failure', async () => {
    const h = await harness({ main: one, a: [runs(RENAME), 'done'] }, { files: FILES });
    h.setProject('worktrees', 'plain');
    await h.turn();
    expect(names(h)).toEqual(['lib/a.js', 'lib/deep/b.js', 'my docs/c.md']);
  });

  test('files and folders that a run has closed to their owner are captured', async () => {
    const command =
      'mkdir -p new/in && echo n | tee new/in/n src/deep/b.js && chmod 0 new/in/n new/in new src/deep src .';
    const h = await harness({ main: one, a: [runs(command), 'done'] }, { files: FILES });
    await h.turn();
    expect(h.contents()).toEqual({ ...FILES, 'new/in/n': 'n\n', 'src/deep/b.js': 'n\n' });
  });

  test('a search of a folder goes by the ignore rules above it, and finds old and new files', async () => {
    const steps = [
      runs('echo b > src/deep/x.log; echo b > src/deep/new.js'),
      call('grep', { pattern: 'b', path: 'src/deep' }),
    ];
    const h = await harness({ main: one, a: [...steps, 'done'] }, { files: FILES });
    await h.turn();
    expect(results(h)[1]).toBe('src/deep/b.js:1:b\nsrc/deep/new.js:1:b');
  });

  test("a crash loses neither a run's work nor its landed child's, whatever the settings are by then", async () => {
    const h = await harness(
      {
        main: one,
        a: [runs('git mv src lib && rm "my docs/c.md"'), delegates([{ goal: 'b' }]), { hold: never }],
        b: [writes('lib/deep/new.js', 'child\n'), 'done'],
      },
      { files: FILES, settings: { delegation: { maxDepth: 2 } } },
    );
    await h.send();
    await h.requested('a', 2);
    h.setProject('worktrees', 'plain');
    h.journal.fail(new Error('Killed.'));
    await h.engine.close();
    rmSync(join(h.home, 'unsaved'), { recursive: true, force: true });
    const engine = h.start();
    await engine.recover();
    const { files } = drive(engine, h.conversation.info().id).run('a').change;
    expect(files.map(({ status, path }) => `${status} ${path}`)).toEqual([
      'added lib/a.js',
      'added lib/deep/b.js',
      'added lib/deep/new.js',
      'deleted my docs/c.md',
      'deleted src/a.js',
      'deleted src/deep/b.js',
    ]);
  });
});
