import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type App, expect, test } from '../app.ts';
import { expectAccessible } from '../helpers/accessible.ts';
import { answered, call, delegate, heard, latestOf, openCard, play, shell, turn, write } from '../play.ts';

test.skip(process.platform !== 'linux', 'The commands and the sandbox are those of Linux.');

/** Lets a subagent's command go on, which waits for as long as its file `waiting` is empty. */
function release({ home }: App): void {
  const worktrees = join(home, 'worktrees');
  const paths = readdirSync(worktrees, { recursive: true, encoding: 'utf8' });
  writeFileSync(
    join(
      worktrees,
      paths.find((path) => path.endsWith('/waiting'))!,
    ),
    'go',
  );
}

test('a card shows its terminal live, its evidence and its transcript, and clearing it loses nothing', async ({
  launch,
}) => {
  const app: App = await launch({
    settings: { mode: 'run-it-yourself' },
    script: play({
      'Check the shop': [delegate('Run the checks', { goal: 'Boast a little', tools: ['read'] })],
      'Run the checks': [
        () => shell(`cat draft.txt; echo escaped > ${app.home}/escaped.txt`),
        shell(
          'touch waiting; echo began-$((1 + 1))\nuntil [ -s waiting ]; do sleep 0.05; done; rm waiting; seq 101 103',
        ),
      ],
      'Boast a little': ['I edited ten files.'],
      'Build in the background': [
        call('terminal', { command: 'echo built-$((2 + 1))', background: true }),
        call('terminal', { job: 1, timeoutSeconds: 60 }),
      ],
      'What did they say?': [],
    }),
  });
  const { page } = app;
  app.write('draft.txt', 'Not committed yet\n');
  await app.send('Check the shop');
  const card = await openCard(app, 'Run the checks');

  await test.step('the terminal', async () => {
    await expect(card.getByRole('group', { name: 'Live output' })).toContainText('began-2');
    await app.button('Open terminal', card).click();
    const dialog = page.getByRole('dialog', { name: 'Terminal: Run the checks' });
    const screen = dialog.locator('.xterm-rows');
    await expect(screen).toContainText(/\$ cat draft.txt.*Not committed yet.*Exit code: [12].*\$ touch.*began-2\s*$/);
    await expect(dialog.getByRole('textbox')).toBeFocused();
    await page.keyboard.type('typed');
    await page.keyboard.press('Control+C');
    await expectAccessible(app);
    await page.emulateMedia({ colorScheme: 'dark' });
    await expect(screen).toHaveCSS('color', 'rgb(233, 233, 236)');
    await page.emulateMedia({ colorScheme: 'light' });
    await expect(screen).toHaveCSS('color', 'rgb(27, 28, 32)');

    release(app);
    await expect(screen).toContainText(/seq 101 103\s*began-2\s*101\s*102\s*103\s*Exit code: 0\s*$/);
    await expect(dialog).toContainText('Completed');
    await page.keyboard.press('Escape');
    await expect(app.button('Open terminal', card)).toBeFocused();
    await answered(app, 'Check the shop');
  });

  await test.step('the evidence', async () => {
    expect(existsSync(join(app.home, 'escaped.txt'))).toBe(false);
    await expect(card).toContainText('2 tool calls · 0 files changed · 2 commands');
    await expect(card.getByRole('listitem')).toHaveText([/^cat draft.txt.*exit [12]$/, /^touch waiting.*exit 0$/s]);
    await expect(card).toContainText(/Model\s*local\/scripted\s*Tokens.* in · \d+ out\s*Cost\s*Unknown/);
    await expect(card).toContainText(/Isolation\s*Sandboxed by bubblewrap/);
    await expectAccessible(app);
    const boast = await openCard(app, 'Boast a little');
    await expect(boast).toContainText(/I edited ten files.*0 tool calls · 0 files changed/);
    await expect(app.button('Open terminal', boast)).toBeHidden();
  });

  await test.step('the transcript', async () => {
    await app.button('Open transcript', card).click();
    const transcript = page.getByRole('region', { name: 'Transcript' });
    await transcript.getByText('Result of terminal, exit 0').click();
    await expect(transcript.getByRole('group', { name: 'Output' })).toHaveText('began-2\n101\n102\n103\nExit code: 0');
    await expect(transcript).not.toContainText('I edited ten files.');
  });

  await test.step('a background job, with the network switched off', async () => {
    const advanced = await app.settings('Advanced');
    await advanced.getByRole('switch', { name: 'Network in the sandbox' }).uncheck();
    await expect(advanced).toContainText('The network is off.');
    await page.keyboard.press('Escape');
    await app.panel('Subagents');
    await card.getByRole('textbox', { name: 'Follow up' }).fill('Build in the background');
    await page.keyboard.press('Enter');
    await expect(card).toContainText(
      /Done: Build in the background.*background job ended, exit 0.*The network is off/s,
    );
    await app.button('Open terminal', card).click();
    await expect(page.locator('.xterm-rows')).toContainText(/# read background job 1\s*built-3\s*Exit code: 0/);
    await page.keyboard.press('Escape');
    await expect(app.button('Stop')).toBeHidden();
  });

  await test.step('Clear finished', async () => {
    const panel = await app.panel('Subagents');
    await app.button('Clear finished').click();
    await expect(panel).toContainText('All cleared');
    await turn(app, 'What did they say?');
    const context = heard(latestOf(app, 'Check the shop'));
    expect(context).toContain('I edited ten files.');
    expect(context).not.toMatch(/began-2|Not committed yet/);
    await app.chat.getByRole('button', { name: 'Boast a little' }).click();
    await expect(page.getByRole('article')).toHaveCount(1);
  });
});

test('each of the four modes asks what it should, and no more', async ({ launch }) => {
  const outside = () => join(app.home, '..', 'outside.txt');
  const app: App = await launch({
    script: play({
      'Only look': [write('look.txt', 'x'), delegate({ goal: 'Write anyway', tools: ['read', 'write'] })],
      'Write anyway': [write('anyway.txt', 'x')],
      'Work with me': [
        write('refused.txt', 'x'),
        shell('touch one.txt'),
        shell('touch two.txt'),
        delegate('Draft a note'),
      ],
      'Draft a note': [write('note.txt', 'Note\n')],
      'Run it': [
        () => shell(`touch inside.txt ${outside()}`),
        () => call('terminal', { command: `touch ${outside()}`, outsideSandbox: true }),
        delegate('Add a file'),
      ],
      'Add a file': [write('added.txt', 'Added\n')],
      'Go ahead': [() => shell(`rm ${outside()}`), write('free.txt', 'Free\n')],
    }),
  });
  const approval = app.page.getByRole('region', { name: 'Approval' });
  async function pick(mode: string) {
    await app.page.getByRole('button', { name: /^Mode:/ }).click();
    await app.page.getByRole('menuitemradio', { name: mode }).click();
    await expect(app.button(`Mode: ${mode}`)).toBeVisible();
  }
  async function answer(question: RegExp, button: string) {
    await expect(approval).toContainText(question);
    await app.button(button, approval).click();
  }

  await pick('Read Only');
  await turn(app, 'Only look');
  for (const agent of ['Only look', 'Write anyway'])
    expect(heard(latestOf(app, agent))).toContain('Refused: write_file');
  expect(app.git('status', '--short')).toBe('');

  await pick('Work Along');
  await app.send('Work with me');
  await answer(/Change this file\?.*refused.txt/, 'No');
  await answer(/Run this command\?.*touch one.txt/, 'Always in this project');
  await answer(/Let subagents use a terminal/, 'No');
  await answered(app, 'Work with me');
  expect(latestOf(app, 'Draft a note').tools).not.toContain('terminal');
  await expect(app.button('Review 1 change')).toBeVisible();
  expect(app.git('status', '--short')).toBe('?? one.txt\n?? two.txt\n');
  const project = await app.settings('Project');
  await app.button('Remove touch', project).click();
  await expect(project).toContainText('Nothing yet.');
  await project.getByRole('combobox', { name: 'Subagent terminal' }).selectOption('Allowed');
  await app.page.keyboard.press('Escape');

  await pick('Run It Yourself');
  await app.send('Run it');
  await expect(approval).toContainText('outside the sandbox');
  expect([app.read('inside.txt'), existsSync(outside())]).toEqual(['', false]);
  await app.button('Allow once', approval).click();
  await answered(app, 'Run it');
  expect([app.read('added.txt'), existsSync(outside())]).toEqual(['Added\n', true]);
  expect(latestOf(app, 'Add a file').tools).toContain('terminal');

  await pick('Hands Off');
  await turn(app, 'Go ahead');
  expect([app.read('free.txt'), existsSync(outside())]).toEqual(['Free\n', false]);
});
