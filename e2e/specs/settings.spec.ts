import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Locator } from '@playwright/test';
import { expect, test } from '../app.ts';
import { gate } from '../model-server/server.ts';
import { answered, call, delegate, heard, latestOf, openCard, play, requestsOf, turn, write } from '../play.ts';

test('each Delegation setting changes what happens with no restart, and a broken file is left alone', async ({
  launch,
}) => {
  const finish = gate();
  const read = (path: string) => ({ ...call('read_file', { path }), usage: { input: 600, output: 10 } });
  const app = await launch({
    settings: { mode: 'hands-off' },
    server: { models: ['scripted', 'small'] },
    script: play({
      'Three at once': [delegate({ goal: 'Hold {item}', forEach: ['a', 'b', 'c'] })],
      'Hold ': [{ text: 'Held.', hold: finish.promise }],
      'Once more': [delegate({ goal: 'Look round', model: 'local/scripted' })],
      'Look round': [write('sneaked.txt', 'x')],
      'Spend freely': [delegate('Read it all')],
      'Read it all': [read('README.md'), read('./README.md'), read('././README.md')],
      'Try to delegate': [delegate('Never start')],
      'Still there?': [],
    }),
  });
  const { page } = app;
  async function set(saved: object, edit: (section: Locator) => Promise<unknown>) {
    await edit((await app.settings('Advanced')).getByRole('region', { name: 'Delegation' }));
    await page.keyboard.press('Escape');
    await expect.poll(() => app.savedSettings().delegation).toMatchObject(saved);
  }
  const setNumber = (name: string, key: string, value: number) =>
    set({ [key]: value }, (section) => section.getByRole('spinbutton', { name }).fill(String(value)));

  await test.step('the cap, also for those that wait already', async () => {
    await setNumber('Max concurrent subagents', 'maxConcurrent', 1);
    await app.send('Three at once');
    const panel = await app.panel('Subagents');
    await expect(panel).toContainText('1 running · 2 queued');
    await setNumber('Max concurrent subagents', 'maxConcurrent', 2);
    await expect(panel).toContainText('2 running · 1 queued');
    finish.open();
    await answered(app, 'Three at once');
    expect(latestOf(app, 'Hold a').model).toBe('scripted');
    expect(latestOf(app, 'Hold a').tools).toContain('write_file');
    expect(latestOf(app, 'Hold a').tools).not.toContain('subagent');
  });

  await test.step('depth, model and toolsets', async () => {
    await set({ maxDepth: 2, model: 'local/small', toolsets: ['read', 'web', 'delegation'] }, async (section) => {
      await section.getByRole('spinbutton', { name: 'Max spawn depth' }).fill('2');
      await section.getByRole('combobox', { name: 'Subagent model' }).selectOption('local/small');
      for (const name of ['write', 'terminal']) await section.getByRole('checkbox', { name }).uncheck();
    });
    await turn(app, 'Once more');
    const { model, tools, results } = latestOf(app, 'Look round');
    expect([model, latestOf(app, 'Three at once').model]).toEqual(['small', 'scripted']);
    expect(tools).toContain('subagent');
    expect(tools).not.toContain('terminal');
    expect(results[0]).toContain('Refused: write_file');
  });

  await test.step('a budget', async () => {
    await setNumber('Tokens per turn', 'budgetTokens', 1000);
    await turn(app, 'Spend freely');
    await expect(app.card('Read it all')).toContainText(/Failed.*the turn's budget of 1,?000 tokens/);
    expect(requestsOf(app, 'Read it all')).toHaveLength(2);
  });

  await test.step('delegation off', async () => {
    await set({ enabled: false }, (section) => section.getByRole('switch', { name: 'Enable delegation' }).uncheck());
    await turn(app, 'Try to delegate');
    expect(latestOf(app, 'Three at once').tools.join()).not.toContain('subagent');
    expect(requestsOf(app, 'Never start')).toEqual([]);
  });

  await test.step('a settings.json that does not parse', async () => {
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
