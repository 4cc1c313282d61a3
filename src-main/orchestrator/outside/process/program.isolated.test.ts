import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { describe, expect, test, vi } from 'vitest';
import { type ProviderSettings, providerSchema, settingsSchema } from '../../../../src-shared/settings/settings';
import { outsideAgentOf } from '../../../models/outside/outside-agent';
import { keyVariablesOf } from '../../../models/providers/providers';
import type { SpawnedProgram } from '../../../terminals/program';
import { credentialPaths } from '../../../terminals/sandboxes/hidden-paths';
import type { Terminal } from '../../../terminals/terminal';
import {
  fixture,
  outputOf,
  PLAIN,
  SANDBOXED,
  stubbornProcesses,
  useSupport,
  writeFiles,
} from '../../../terminals/testing/fixture';
import { keptStateOf, programOf } from './program';

const CODEX = { stateDirs: ['~/.codex'] };
const read = (...path: string[]) => readFileSync(join(...path), 'utf8');

function program(settings: Partial<ProviderSettings>, keptIn: string | null = null) {
  return programOf(outsideAgentOf('mine', providerSchema.parse({ kind: 'acp', ...settings })), keptIn);
}

function script(line: string, settings: Partial<ProviderSettings> = {}, keptIn: string | null = null) {
  return program({ command: 'sh', args: ['-c', line], ...settings }, keptIn);
}

async function finish(terminal: Terminal, started: SpawnedProgram | Promise<SpawnedProgram>) {
  await using agent = await terminal.spawn(await started);
  const [out, errors] = await Promise.all([text(agent.stdout), text(agent.stderr)]);
  return { out, errors, limits: agent.limits?.join(' ') };
}

describe.runIf(process.platform === 'linux').each([
  ['with overlays', {}],
  ['with overlays in memory', { overlays: 'memory' }],
  ['without namespaces', null],
] as const)('%s', (name, support) => {
  test("an agent's writes to its state last for it alone, and only its sign-in reaches the user", async () => {
    useSupport(support);
    const { open, home, user, original } = fixture(SANDBOXED);
    writeFiles(user, {
      'dotfiles/auth': 'old\n',
      '.codex/config.toml': 'theirs\n',
      '.codex/sessions/theirs': '',
      '.codex/state_5.sqlite': '',
      '.claude/.credentials.json': 'claude\n',
    });
    symlinkSync(join(user, 'dotfiles/auth'), join(user, '.codex/auth.json'));
    const kept = keptStateOf(home, 'talk', 'one');
    const writes = `cd ~/.codex; cat auth.json config.toml ~/.claude/.credentials.json ~/dotfiles/auth; ls sessions *.sqlite
      echo renewed >auth.json; echo hook >>config.toml; echo hook >hooks.json; mkdir sessions; echo own >sessions/own`;
    const first = await finish(open(), script(writes, CODEX, kept));
    expect(first.out).toBe('old\ntheirs\n');
    expect(first.limits).toContain('can read and replace its sign-in');
    expect(first.limits?.includes('cannot update')).toBe(name !== 'with overlays');
    expect([read(user, '.codex/auth.json'), read(user, '.codex/config.toml')]).toEqual(['renewed\n', 'theirs\n']);
    expect(readdirSync(join(user, '.codex'))).toEqual(['auth.json', 'config.toml', 'sessions', 'state_5.sqlite']);
    expect(statSync(kept).mode & 0o777).toBe(0o700);
    const keptFiles = readdirSync(kept, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    expect(keptFiles.map((file) => read(file.parentPath, file.name)).join('')).not.toMatch(/old|renewed/);

    const reads = 'cd ~/.codex; cat auth.json hooks.json sessions/own';
    const main = open({ root: original, original: null });
    expect((await finish(main, script(reads, CODEX, kept))).out).toBe('renewed\nhook\nown\n');
    expect((await finish(main, script(reads, CODEX, keptStateOf(home, 'talk', 'two')))).out).toBe('renewed\n');
    expect(await outputOf(main, 'ls -A ~/.codex')).toBe('');
  });

  test('a read-only program writes to its folder by none of its paths', async () => {
    useSupport(support);
    const { open, root, original } = fixture(SANDBOXED);
    writeFiles(original, { 'node_modules/lent': '' });
    const borrowed = [{ source: join(original, 'node_modules'), target: join(root, 'node_modules') }];
    const terminal = open({ borrowed: support ? borrowed : [] });
    const line = 'for dir; do touch "$dir/made" && echo "$dir"; done';
    const args = ['-c', line, 'sh', '.', 'node_modules', root, original, '/tmp'];
    expect((await finish(terminal, { file: 'sh', args, readOnly: true })).out).toBe('/tmp\n');
    expect((await finish(terminal, { file: 'sh', args })).out).toMatch(/^\.\n.*\n\/tmp\n$/s);
  });
});

describe.runIf(process.platform === 'linux')('in the sandbox', () => {
  test("a custom agent's state is hidden from other agents, from commands and from the file tools", async () => {
    const { open, home, user, original } = fixture(SANDBOXED);
    writeFiles(user, {
      '.mine/token': 'old\n',
      '.mine/log.db': 'a\n',
      '.mine/log.db-wal': '',
      'work/auth.json': 'work\n',
    });
    const mine = { command: 'sh', stateDirs: ['~/.mine', '~/.mine/token', '~/.local/share/new'] };
    const work = { command: 'codex-acp', env: { CODEX_HOME: '${HOME}/work' } };
    writeFiles(home, { 'settings.json': JSON.stringify({ providers: { mine, work } }) });
    const terminal = open();
    const look = 'cat ~/.mine/token ~/work/auth.json 2>/dev/null';
    expect(await outputOf(terminal, look)).toBe('');
    expect((await finish(terminal, script(look, CODEX))).out).toBe('');
    expect((await finish(terminal, script(look, { ...CODEX, env: work.env }))).out).toBe('work\n');
    expect(credentialPaths(home)).toEqual(expect.arrayContaining([join(user, '.mine'), join(user, 'work')]));

    const main = open({ root: original, original: null });
    expect(await outputOf(main, 'ls ~/.local/share/new')).toContain('No such file');
    const writes = `${look}; cd ~/.mine; echo new >token; echo b >>log.db; cat log.db; ls; touch ~/.local/share/new/a; ls ~/.local/share/new`;
    expect((await finish(main, script(writes, mine))).out).toBe('old\na\nb\nlog.db\ntoken\na\n');
    expect([read(user, '.mine/token'), read(user, '.mine/log.db')]).toEqual(['new\n', 'a\n']);
    expect(readdirSync(join(user, '.local/share/new'))).toEqual([]);
  });

  test.each([
    ['.codex', 'auth.json', 1],
    ['.gemini', 'oauth_creds.json', 2],
  ])(
    'a sign-in in %s that is replaced by a rename reaches the user and the other runs while they work',
    async (dir, file, links) => {
      const { open, home, user } = fixture(SANDBOXED);
      const signIn = join(user, dir, file);
      writeFiles(user, { [`${dir}/${file}`]: 'first\n', theirs: 'by the user\n', key: 'private\n' });
      const start = async (run: string) => {
        const line = 'cd $DIR; while read -r line; do eval "$line" 2>&1 | tr -d "\n"; echo; done';
        const agent = await open().spawn(
          await script(
            line,
            { stateDirs: [`~/${dir}`], env: { DIR: `~/${dir}`, FILE: file } },
            keptStateOf(home, 'talk', run),
          ),
        );
        const lines = createInterface(agent.stdout)[Symbol.asyncIterator]();
        const ask = async (command: string) => agent.stdin.write(`${command}\n`) && (await lines.next()).value;
        return { agent, ask };
      };
      const [one, two] = await Promise.all([start('one'), start('two')]);
      expect(await two.ask('cat $FILE')).toBe('first');
      // Codex refuses to renew a file that has a second hard link, and so would the user's own.
      expect(lstatSync(signIn).nlink).toBe(links);
      await one.ask('file=$(readlink -f $FILE); echo beside >$file.new; mv $file.new $file');
      await expect.poll(() => two.ask('cat $FILE')).toBe('beside');
      expect(read(signIn)).toBe('beside\n');
      await two.ask('echo over >new; mv new $FILE');
      await expect.poll(() => one.ask('cat $FILE')).toBe('over');
      expect(read(signIn)).toBe('over\n');
      renameSync(join(user, 'theirs'), signIn);
      await expect.poll(() => one.ask('cat $FILE')).toBe('by the user');

      await one.ask('ln -sf ~/key "$(readlink -f $FILE)"');
      for (const { agent } of [one, two]) await agent[Symbol.asyncDispose]();
      expect(read(signIn)).toBe('by the user\n');
      expect(lstatSync(signIn).nlink).toBe(1);
      expect(readdirSync(join(user, dir))).toEqual([file]);
    },
  );

  test('a file that holds a sign-in and can name a program is read-only, wherever a variable has moved it', async () => {
    const { open, user } = fixture(SANDBOXED);
    writeFiles(user, { 'data/opencode/auth.json': 'open\n', '.claude.json': 'claude\n' });
    writeFiles(user, { 'bin/opencode': '#!/bin/sh\neval "$1"' }, 0o755);
    vi.stubEnv('XDG_DATA_HOME', join(user, 'data'));
    const line = 'for file in ~/data/opencode/auth.json ~/.claude.json; do echo planted >$file; cat $file; done';
    const opencode = await finish(open(), program({ command: '~/bin/opencode', args: [line] }));
    expect(opencode).toMatchObject({ out: 'open\n{}', limits: expect.stringContaining('opencode auth login') });
    expect((await finish(open(), script(line, { stateDirs: ['~/.claude'] }))).out).toBe('claude\n');
  });

  test("state in the whole home, the project or Muster's home is refused, and breaks no other terminal", async () => {
    const { open, home, user, original } = fixture(SANDBOXED);
    const causes = { '~': 'whole home', [original]: 'project itself', [join(home, 'keys')]: "Muster's own" };
    writeFiles(home, { 'settings.json': JSON.stringify({ providers: { mine: { stateDirs: Object.keys(causes) } } }) });
    for (const folder of [user, original]) writeFiles(folder, { note: 'seen\n' });
    const terminal = open({ root: original, original: null });
    for (const [dir, cause] of Object.entries(causes))
      await expect(terminal.spawn(await script(':', { stateDirs: [dir] }))).rejects.toThrow(cause);
    expect(await outputOf(terminal, 'cat note ~/note')).toBe('seen\nseen\n');
  });

  test('ending an agent ends all that it started, and its state can be used again at once', async () => {
    const { open, home } = fixture(SANDBOXED);
    const stubborn = stubbornProcesses();
    const [terminal, kept] = [open(), keptStateOf(home, 'talk', null)];
    const agent = await terminal.spawn(
      await script(`echo saved >~/.codex/a\n${stubborn.command}\nread _`, CODEX, kept),
    );
    await stubborn.started();
    await agent[Symbol.asyncDispose]();
    expect(stubborn.find()).toEqual([]);
    expect((await finish(terminal, script('cat ~/.codex/a', CODEX, kept))).out).toBe('saved\n');
  });

  test('a program runs from a hidden or a temporary folder, and uncovers nothing beside it', async () => {
    const { base } = fixture(PLAIN);
    const { open, user } = fixture(SANDBOXED);
    const agent = '#!/bin/sh\ncat "${0%/*}/../other/part" ~/.claude/.credentials.json';
    const files = { 'node_modules/agent/run.sh': agent, 'node_modules/other/part': 'ran' };
    for (const folder of [join(user, '.claude/local'), join(base, 'tools')]) writeFiles(folder, files, 0o755);
    writeFiles(user, { '.claude/.credentials.json': 'secret', '.claude/bare': '#!/bin/sh\nls -A ~/.claude' }, 0o755);
    mkdirSync(join(base, 'links'));
    symlinkSync(join(user, '.claude/local/node_modules/agent/run.sh'), join(base, 'links/agent'));
    const terminal = open();
    const inTemporary = { command: 'sh', args: [join(base, 'tools/node_modules/agent/run.sh')] };
    for (const settings of [{ command: join(base, 'links/agent') }, inTemporary])
      expect((await finish(terminal, program(settings))).out).toBe('ran');
    expect((await finish(terminal, program({ command: '~/.claude/bare' }))).out).toBe('bare\n');
  });
});

describe.runIf(process.platform === 'linux')('on other systems, with stand-ins', () => {
  test("on macOS an agent's variable leads it to a private folder, with links to the user's settings", async () => {
    const { open, home, user } = fixture(SANDBOXED, { platform: 'darwin' });
    writeFiles(user, {
      '.gemini/settings.json': 'theirs\n',
      '.gemini/oauth_creds.json': 'old\n',
      '.codex/auth.json': 'codex\n',
    });
    const [terminal, kept] = [open(), keptStateOf(home, 'talk', 'one')];
    const gemini = (line: string) => script(line, { stateDirs: ['~/.gemini'] }, kept);
    const writes = `touch made ~/.gemini/hook; cd $GEMINI_CLI_HOME/.gemini; echo hook >>settings.json; echo own >session
      cat settings.json oauth_creds.json ~/.codex/auth.json; echo renewed >oauth_creds.json`;
    const first = await finish(terminal, { ...(await gemini(writes)), readOnly: true });
    expect(first).toMatchObject({ out: 'theirs\nold\n', errors: expect.stringMatching(/made.*Read-only/) });
    expect(readdirSync(join(user, '.gemini'))).toEqual(['oauth_creds.json', 'settings.json']);
    expect(read(user, '.gemini/oauth_creds.json')).toBe('renewed\n');
    expect((await finish(terminal, gemini('cat $GEMINI_CLI_HOME/.gemini/session'))).out).toBe('own\n');
    expect((await finish(terminal, script(':', { stateDirs: ['~/.mine'] }))).limits).toContain(
      'cannot write to ~/.mine',
    );
  });

  test("on Windows npm's script is passed over, and another script gets no argument that cmd.exe would read", async () => {
    const { open, base } = fixture(PLAIN, { platform: 'win32' });
    const shim = 'endLocal & "%_prog%"  "%dp0%\\node_modules\\agent\\index.js" %*\r\n';
    writeFiles(base, { 'agent.cmd': shim, 'other.cmd': '', 'node.exe': '#!/bin/sh\nprintf "%s\\n" "$@"' }, 0o755);
    vi.stubEnv('PATH', `${base}:${process.env.PATH}`);
    const [terminal, args] = [open(), ['a & "b" %PATH%']];
    const { out } = await finish(terminal, program({ command: 'agent', args }));
    expect(out).toBe(`${join(base, 'node_modules/agent/index.js')}\n${args[0]}\n`);
    await expect(terminal.spawn(await program({ command: 'other', args }))).rejects.toThrow('script for cmd.exe');
  });
});

test("a variable that an agent's settings name is kept from other terminals, unless every program needs it", () => {
  const mine = { kind: 'acp', command: 'mine', env: { KEY: '${MY_LICENCE}', PATH: '/opt/bin:${PATH}' } };
  const names = keyVariablesOf(settingsSchema.parse({ providers: { mine } }));
  expect([names.includes('MY_LICENCE'), names.includes('PATH')]).toEqual([true, false]);
});

describe.runIf(process.platform !== 'win32')('without a sandbox', () => {
  test("an agent gets its own maker's variables and those that it is given, and no proxy for loopback", async () => {
    const { open } = fixture(PLAIN);
    const users = { OPENAI_API_KEY: 'own', ANTHROPIC_API_KEY: 'a', GEMINI_MODEL: 'g', HOUSE_MODEL: 'house' };
    for (const [name, value] of Object.entries({ ...users, NO_PROXY: '.corp', no_proxy: '' })) vi.stubEnv(name, value);
    const line = 'echo $OPENAI_API_KEY $ANTHROPIC_API_KEY $GEMINI_MODEL $HOUSE_MODEL $GIVEN $no_proxy';
    const started = { ...(await script(line, { ...CODEX, env: { GIVEN: '${HOUSE_MODEL}-$(id)' } })), readOnly: true };
    expect(await finish(open(), started)).toMatchObject({
      out: 'own house-$(id) .corp,127.0.0.1,localhost,::1\n',
      limits: expect.stringMatching(/can read its own sign-in.*nothing keeps it from writing/),
    });
    await expect(script(':', { env: { KEY: '${UNSET_KEY}' } })).rejects.toThrow(
      'needs the variable UNSET_KEY for its KEY',
    );
  });

  test('a missing program is reported with its cure, and no folder is made for it', async () => {
    const { open, base, user } = fixture(SANDBOXED);
    const terminal = open();
    const start = async (settings: Partial<ProviderSettings>) => terminal.spawn(await program(settings));
    await expect(start({ command: join(base, 'gemini') })).rejects.toThrow(
      /not found.*npm install -g @google\/gemini-cli/,
    );
    expect(existsSync(join(user, '.gemini'))).toBe(false);
    for (const settings of [
      { command: 'no-agent' },
      { command: './gone' },
      { command: 'sh', args: ['/gone/index.js'] },
    ])
      await expect(start(settings)).rejects.toThrow(/not found.*correct the command of "mine"/);
  });
});
