import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { chmodSync, globSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { writeFiles } from '../../../terminals/testing/fixture';
import { keyOf } from '../../../worktrees/paths';
import { CAN_START_SSHD, startSshd } from '../../ssh/testing/sshd';
import { remoteProject } from '../../testing/remote-subject';
import { openIn, sshWorkspace } from '../../testing/ssh-workspace';

const ODD_NAMES = [
  'a b',
  '-rf',
  "it's",
  'line\nend',
  'back\\nslash',
  'é/日本語',
  '*[?]',
  ' ./x',
  `${'long'.repeat(40)}/é`,
];
const many = (folder: string, count = 250) =>
  `mkdir -p ${folder}; i=0; while [ $((i += 1)) -le ${count} ]; do echo $i >${folder}/$i; done`;

describe.runIf(CAN_START_SSHD).each([
  ['the tools of Debian', {}],
  ['only busybox', { tools: 'busybox' }],
] as const)('files on a machine with %s', (_, options) => {
  let server;
  beforeAll(async () => void (server = await startSshd(options)));
  afterAll(() => server[Symbol.asyncDispose]());

  test('arrive with their modes, links and odd names, whatever the attributes say', async () => {
    const project = remoteProject(server.settings, {
      ...Object.fromEntries(ODD_NAMES.map((name) => [name, 'odd'])),
      '.gitattributes': 'hidden export-ignore\nid export-subst\n* text eol=crlf\n',
      hidden: 'one\n',
      id: '$Format:%H$\n',
      tool: 'echo ran\n',
    });
    chmodSync(join(project.dir, 'tool'), 0o755);
    symlinkSync('hidden', join(project.dir, 'link'));
    const { output, capture } = await openIn(project);
    expect(await output('cat link id; ./tool')).toBe('one\n$Format:%H$\nran\n');
    await output(
      `find . -name .git -prune -o -type f -size -2 ! -name .gitattributes -exec sh -c 'grep -q odd "$1" && echo more >>"$1"' sh {} \\;`,
    );
    expect((await capture()).changed.sort()).toEqual([...ODD_NAMES].sort());
  });

  test('come back after changes that keep a time or a size, and after a change of kind', async () => {
    const files = { same: 'aaa', mode: '', moved: 'm', 'dir/a': '', file: '', 'tree/in/a': 't', 'line\nend': '' };
    const { run, capture, read } = await sshWorkspace(server, files);
    await run(
      'cp -p same /tmp/old; printf bbb >same; touch -r /tmp/old same; chmod +x mode; mv moved there; mv tree wood',
    );
    await run('rm -r dir file line*; echo now >dir; mkdir file; echo in >file/a; ln -s same link; ln same hard');
    expect((await capture()).changed).toEqual([
      'dir',
      'dir/a',
      'file',
      'file/a',
      'hard',
      'line\nend',
      'link',
      'mode',
      'moved',
      'same',
      'there',
      'tree/in/a',
      'wood/in/a',
    ]);
    expect([await read('link'), await read('hard')]).toEqual(['bbb', 'bbb']);
  });

  test('keep a name that is not UTF-8', async () => {
    const { run, capture, worktree } = await sshWorkspace(server);
    await run(`echo x >"$(printf 'caf\\351')"`);
    expect((await capture()).unfetched).toBeUndefined();
    expect(readdirSync(worktree.root, 'latin1')).toContain('caf\xe9');
  });

  test('are not taken for deleted when a command has made them unreadable', async () => {
    const { run, capture, read } = await sshWorkspace(server, { 'src/a': 'a', b: 'b' });
    await run('echo new >b; chmod 0 src b');
    expect(await capture()).toMatchObject({ changed: ['b'], unfetched: undefined });
    expect(await read('b')).toBe('new\n');
  });

  test('are written by a file tool in the place of an empty folder, and in a read-only one', async () => {
    const { run, write, output } = await sshWorkspace(server, { 'locked/tool': '' });
    await run('mkdir -p empty/too; chmod 555 locked/tool locked');
    for (const path of ['empty', 'locked/tool', 'locked/new/a']) await write(path, 'echo ran\n');
    expect(await output('locked/tool; cat empty locked/new/a')).toBe('ran\necho ran\necho ran\n');
  });

  test('travel whole when they are large', async () => {
    const { run, write, output, worktree } = await sshWorkspace(server);
    const bytes = randomBytes(3_000_000);
    await write('big', bytes);
    await run('cat big big >twice');
    expect(await output('wc -c <twice')).toBe('6000000\n');
    expect(readFileSync(join(worktree.root, 'twice')).equals(Buffer.concat([bytes, bytes]))).toBe(true);
  });

  test('stay there when git ignores many of them, and the file tools still read and list them', async () => {
    const files = { '.gitignore': 'node_modules/\n', 'src/a': '' };
    const { run, read, list, capture, worktree } = await sshWorkspace(server, files);
    await run(`${many('node_modules/.store/pad')}; ln -s .store/pad node_modules/pad; ${many('src/made')}`);
    expect(readdirSync(join(worktree.root, 'node_modules'))).toEqual([]);
    expect(await read('node_modules/pad/7')).toBe('7\n');
    await run('echo later >node_modules/pad/7; rm node_modules/pad/8');
    expect([await read('node_modules/pad/7'), await read('node_modules/pad/8')]).toEqual(['later\n', null]);
    expect(await list('node_modules/pad/2?')).toHaveLength(10);
    const { changed, ignored, unsaved } = await capture();
    expect([changed.length, ignored, unsaved]).toEqual([250, ['node_modules'], ['node_modules']]);
  });

  test('go by a rule that comes with them, and come back once that rule is gone', async () => {
    const { run, write, capture, worktree } = await sshWorkspace(server);
    await run(`${many('out')}; echo out >.gitignore`);
    expect(readdirSync(join(worktree.root, 'out'))).toEqual([]);
    await write('.gitignore', '');
    expect((await capture()).changed).toHaveLength(251);
  });

  test('still come back from an ignored folder if git tracks them, or a file tool wrote them', async () => {
    const project = remoteProject(server.settings, { 'dist/kept': 'old' });
    writeFiles(project.dir, { '.gitignore': 'dist\nbuild\n' });
    const { run, write, capture, read } = await openIn(project);
    await run(`${many('dist')}; ${many('build')}`);
    await write('build/mine', 'first');
    await run('echo new >dist/kept; echo second >build/mine');
    expect((await capture(['build/mine'])).changed).toEqual(['build/mine', 'dist/kept']);
    expect(await read('build/mine')).toBe('second\n');
  });

  test.each([
    ['.yarn/*\n!.yarn/releases', '.yarn/releases', '.yarn/cache'],
    ['*\n!*/\n!/src/*\n!.gitignore', 'src', 'out'],
    ['logs/**\n!logs/**/\n!logs/kept/*', 'logs/kept', 'logs/other'],
  ])('come back in a large change if a rule takes them out of what is ignored: %j', async (rules, kept, ignored) => {
    const { run, capture } = await sshWorkspace(server, { '.gitignore': `${rules}\n` });
    await run(`${many(kept)}; ${many(ignored)}`);
    await run(`echo >${kept}/later`);
    const { changed } = await capture();
    expect([changed.length, changed.every((path) => path.startsWith(kept))]).toEqual([251, true]);
  });

  test('go by the rules of the nested repository that they are in', async () => {
    const project = remoteProject(server.settings, { '.gitignore': 'made\n' });
    writeFiles(project.dir, { 'lib/.gitignore': 'out\n' });
    execFileSync('git', ['init', '-q', join(project.dir, 'lib')]);
    const { run, capture } = await openIn(project);
    await run(`${many('lib/made')}; ${many('lib/out')}`);
    expect((await capture()).changed.filter((path) => path.startsWith('lib/made/'))).toHaveLength(250);
  });

  test("come back in a large change if they are few, and only the run's own rule ignores them", async () => {
    const { run, capture } = await sshWorkspace(server);
    await run(`${many('out')}; printf 'out\\nlocal.cfg\\n' >.gitignore; echo >local.cfg`);
    expect((await capture()).changed).toEqual(['.gitignore', 'local.cfg']);
  });

  test('come back if they were moved into an ignored folder', async () => {
    const { run, capture } = await sshWorkspace(server, {
      '.gitignore': 'dist\n',
      'src/a': 'one',
      'src/b': '',
      c: 'two',
    });
    await run(many('dist'));
    await run('mv src dist/; rm c');
    expect((await capture()).changed).toEqual(['c', 'dist/src/a', 'dist/src/b', 'src/a', 'src/b']);
  });

  test.runIf(!('tools' in options))('come back if they were added by force', async () => {
    const { run, capture } = await sshWorkspace(server, { '.gitignore': 'dist\n*.log\n' });
    await run(`${many('dist')}; echo >a.log; echo >b.log; git add -f dist/7; git commit -qm Add; git add -f a.log`);
    expect((await capture()).changed).toEqual(['a.log', 'dist/7']);
  });

  test('come back from the place of an ignored folder that was left there', async () => {
    const { run, capture, read } = await sshWorkspace(server, { '.gitignore': 'one/\ntwo/\n' });
    await run(`${many('one')}; ${many('two')}`);
    await run('rm -r one two; echo now a file >one');
    await run('mkdir two; echo again >two/a');
    expect(await read('two/a')).toBe('again\n');
    expect((await capture()).changed).toEqual(['one']);
  });

  test('that a background process wrote are seen by the next file tool', async () => {
    const { run, read } = await sshWorkspace(server);
    await run('mkfifo "$TMPDIR/go"; (read -r _ <"$TMPDIR/go"; sleep 0.1; echo late >a) &');
    await run('echo >"$TMPDIR/go"');
    await expect.poll(() => read('a')).toBe('late\n');
  });

  test('keep the last of many quick writes', async () => {
    const { run, write, read, output } = await sshWorkspace(server);
    for (let round = 0; round < 5; round++) {
      await write('a', `tool ${round}`);
      await Promise.all([run('true'), write('a', `again ${round}`)]);
      expect([await read('a'), await output('cat a')]).toEqual([`again ${round}`, `again ${round}`]);
    }
  });

  test('do not come back if they are too large or lead outside, and the run is told at once', async () => {
    const { run, capture } = await sshWorkspace(server, { '.gitignore': '*.iso\nvenv\n', was: 'a file' });
    const { notes } = await run(
      'for name in huge fine.iso; do dd of=$name bs=1048576 seek=101 count=0 2>/dev/null; done; ln -sf ../../x was; mkdir venv .GIT; ln -s /bin/sh venv/python; echo >.GIT/config; echo >good',
    );
    expect(notes.map((note) => note.split(', so')[0]).sort()).toEqual([
      '.GIT/config has a name that git keeps for itself',
      'huge is over 100 MB, too large to fetch',
      'was is a link that leads outside your folder',
    ]);
    expect(await capture()).toMatchObject({ changed: ['good'], unfetched: expect.stringContaining('huge is over') });
    await run('rm -r huge .GIT was');
    expect(await capture()).toMatchObject({ changed: ['good', 'was'], unfetched: undefined });
  });

  test('are sent once, and then only their difference', async () => {
    const files = Object.fromEntries(
      [...Array(300).keys()].map((n) => [`d${n % 9}/${n}`, randomBytes(1000).toString('hex')]),
    );
    const project = remoteProject(server.settings, { ...files, 'old/a': '', link: '' });
    await project.machine.isolation(true, new AbortController().signal);
    server.sent = 0;
    const [first] = await Promise.all([openIn(project), openIn(project), openIn(project)]);
    expect(server.sent).toSatisfy((bytes) => bytes > 300_000 && bytes < 450_000);

    await first.run('echo mine >>d1/1');
    writeFiles(project.dir, { 'd2/2': 'edited' });
    rmSync(join(project.dir, 'old'), { recursive: true });
    writeFileSync(join(project.dir, 'old'), 'now a file');
    server.sent = 0;
    const later = await openIn(project);
    expect(server.sent).toBeLessThan(10_000);
    expect(await later.output('cat d2/2 old d1/1')).toBe(`editednow a file${files['d1/1']}`);
    expect(await first.output('cat d2/2')).toBe(files['d2/2']);
  });

  test("are the snapshot's in a copy that was made ahead, whatever the run before did", async () => {
    const first = await sshWorkspace(server, { a: 'old', gone: '', same: 'same' });
    await first.run('echo mine | tee same >new');
    await first.workspace[Symbol.asyncDispose]();
    const spares = () => globSync(`${server.home}/.cache/muster/projects/${keyOf(first.dir)}/trees/*/spare`);
    await expect.poll(spares).toHaveLength(1);
    writeFiles(first.dir, { a: 'edited' });
    rmSync(join(first.dir, 'gone'));
    const { output, capture } = await openIn(first);
    expect(spares()).toEqual([]);
    expect(await output('ls; cat a same; ! command -v git >/dev/null || git status -s')).toBe('a\nsame\neditedsame');
    expect((await capture()).changed).toEqual([]);
  });

  test("are sent again if the machine's copy has lost one", async () => {
    const first = await sshWorkspace(server, { a: 'old', b: 'whole' });
    for (const path of globSync(`${server.home}/.cache/muster/projects/${keyOf(first.dir)}/trees/*/files/b`))
      rmSync(path);
    writeFiles(first.dir, { a: 'new' });
    expect(await (await openIn(first)).output('cat a b')).toBe('newwhole');
  });

  test('that git ignores are not sent, and included ones only if that is allowed', async () => {
    const project = remoteProject(server.settings, { '.gitignore': '.env\nnotes\n', '.worktreeinclude': '.env\n' });
    const secret = randomBytes(8).toString('hex');
    writeFiles(project.dir, { '.env': secret, notes: secret });
    const holders = () =>
      execFileSync('sh', ['-c', 'grep -rlsD skip "$0" "$1" || :', secret, server.home], { encoding: 'utf8' });
    expect(await (await openIn(project)).output('ls -A | grep -c -e env -e notes')).toBe('0\n');
    expect(holders()).toBe('');

    const allowed = await openIn(project, { hasIncluded: true });
    expect(await allowed.output('cat .env notes 2>/dev/null')).toBe(secret);
    expect(await allowed.capture()).toSatisfy(({ changed, notLanded }) => changed.length === 0 && !notLanded);
    await project.close();
    expect(holders()).toBe('');
  });
});
