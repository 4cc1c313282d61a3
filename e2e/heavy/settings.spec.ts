import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expectAccessible } from '../helpers/accessible.ts';
import { expect, test } from '../helpers/fixtures.ts';
import { answered, ask, call, delegate, heard, latestOf, openCard, play, turn, write } from '../helpers/play.ts';

test('a settings.json that does not parse is named and left alone, and sending waits until it is mended', async ({
  launch,
}) => {
  const app = await launch({ script: play({ 'Still there?': [] }) });
  const { page } = app;
  const path = join(app.home, 'settings.json');
  const whole = readFileSync(path, 'utf8');
  writeFileSync(path, whole.slice(0, -5));
  await expect(page.getByRole('alert')).toContainText(path);
  await app.send('Still there?');
  await expect(app.composer).toHaveValue('Still there?');
  await app.restart();
  await expect(app.page.getByRole('alert')).toContainText(path);
  await app.button('Settings').click();
  await expect(app.page.getByRole('dialog').getByRole('alert')).toContainText(path);
  await app.page.keyboard.press('Escape');
  expect(readFileSync(path, 'utf8')).toBe(whole.slice(0, -5));

  writeFileSync(path, whole);
  await expect(app.page.getByRole('alert')).toBeHidden();
  await app.composer.press('Enter');
  await answered(app, 'Still there?');
});

test("a project's sandbox takes paths, variables and offered credential files, and refuses bad ones", async ({
  launch,
}, info) => {
  const home = info.outputPath('user');
  mkdirSync(home);
  writeFileSync(join(home, '.npmrc'), '//registry.invalid/:_authToken=made-up\n');
  const app = await launch({ env: { HOME: home, USERPROFILE: home } });
  const sandbox = (await app.settings('Project')).getByRole('region', { name: 'Sandbox', exact: true });
  const add = async (name: string, text: string) => {
    await sandbox.getByRole('textbox', { name }).fill(text);
    await app.page.keyboard.press('Enter');
  };

  await expect(sandbox.getByRole('button', { name: /^Allow/ })).toHaveCount(1);
  await app.button('Allow ~/.npmrc').click();
  await add('Writable paths', 'out');
  await expect(sandbox.getByRole('alert')).toContainText('must be absolute');
  await add('Writable paths', '~/out');
  await add('Variables', 'NPM_TOKEN=1');
  await expect(sandbox.getByRole('alert')).toContainText('only letters, digits and underscores');
  await expectAccessible(app);
  await add('Variables', 'NPM_TOKEN');
  await app.button('Remove ~/out').click();
  await expect
    .poll(() => app.savedSettings().projects)
    .toEqual({ [app.project]: { sandbox: { readable: ['~/.npmrc'], writable: [], variables: ['NPM_TOKEN'] } } });
});

test.describe('instructions', () => {
  const project = {
    userFiles: { '.claude/CLAUDE.md': 'Call me Ann.', '.codex/AGENTS.md': 'Call me Ann.' },
    files: {
      'AGENTS.md': 'Use tabs. @docs/style.md @docs/gone.md',
      'CLAUDE.md': 'A twin.',
      'docs/style.md': 'Short lines.',
      'web/AGENTS.md': 'No floats.',
      '.cursor/rules/tests.mdc': '---\nglobs: *.test.ts\n---\nNo mocks.',
    },
  };

  test('reach the model, and the chat names an import that failed', async ({ launch }) => {
    const app = await launch(project);
    await app.send('Hello');
    await expect(app.chat).toContainText('AGENTS.md: @docs/gone.md was not imported');
    await expect(app.chat).toContainText('Hello.');
    expect(app.server.requests[0]?.system).toMatch(/Call me Ann[^]*Use tabs[^]*Short lines/);
  });

  test("are listed with their faults, and a switch takes other products' out", async ({ launch }) => {
    const app = await launch(project);
    await ask(app, 'Hello', 'Hello.');
    const pane = await app.settings('Instructions');
    await expect(pane.getByRole('listitem')).toHaveText([
      /^~\/\.claude\/CLAUDE\.mdAlways/,
      /^~\/\.codex\/AGENTS\.mdNot used/,
      /^AGENTS\.mdAlways · Imports docs\/style\.md@docs\/gone\.md was not imported/,
      /^CLAUDE\.mdNot used\. AGENTS\.md takes its place/,
      /tests\.mdcFor \*\.test\.ts/,
      /^web\/AGENTS\.mdFor work in web\//,
    ]);
    await expectAccessible(app);
    await pane.getByRole('switch', { name: "Use other products' home folders" }).uncheck();
    await expect(pane.getByRole('listitem')).toHaveCount(4);
    await app.page.keyboard.press('Escape');
    await app.send('Again');
    await expect.poll(() => app.server.requests.length).toBe(2);
    expect(app.server.requests[1]?.system).not.toContain('Call me Ann');
  });
});

test('without git, the window says how to get it, and chat and reading subagents still work', async ({ launch }) => {
  test.skip(process.platform === 'win32', 'The stand-in for a login shell is a POSIX script.');
  const bare = mkdtempSync(join(tmpdir(), 'muster-bare-'));
  try {
    // The app adds the login shell's PATH to its own, so that must lack git too.
    mkdirSync(join(bare, 'bin'));
    const login = `#!/bin/sh\nprintf '_SHELL_ENV_DELIMITER_PATH=%s\\n_SHELL_ENV_DELIMITER_' "$PATH"\n`;
    writeFileSync(join(bare, 'shell'), login, { mode: 0o755 });
    const app = await launch({
      env: { PATH: join(bare, 'bin'), SHELL: join(bare, 'shell') },
      settings: { mode: 'hands-off' },
      script: play({
        'Read and write': [write('own.txt', 'Own\n'), delegate({ goal: 'Only read', tools: ['read'] }, 'Also write')],
        'Only read': [call('read_file', { path: 'README.md' })],
        'Also write': [write('new.txt', 'New\n')],
      }),
    });
    await expect(app.page.getByRole('main')).toContainText('git-scm.com');
    await turn(app, 'Read and write');
    expect(app.read('own.txt')).toBe('Own\n');
    expect(heard(latestOf(app, 'Only read'))).toContain('# Shop');
    await expect(await openCard(app, 'Also write')).toContainText(/Failed.*git-scm.com/);
    await expect(app.card('Only read')).toContainText('Completed');
  } finally {
    rmSync(bare, { recursive: true });
  }
});
