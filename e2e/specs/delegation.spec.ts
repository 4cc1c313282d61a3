import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Locator } from '@playwright/test';
import { listLiveFolder } from '../../src-main/common/testing/live-folder.ts';
import { expectAccessible } from '../helpers/accessible.ts';
import type { App } from '../helpers/app.ts';
import { expect, test } from '../helpers/fixtures.ts';
import {
  answered,
  call,
  change,
  delegate,
  endless,
  followUp,
  heard,
  inBackground,
  latestOf,
  openCard,
  play,
  requestsOf,
  shell,
  turn,
  write,
} from '../helpers/play.ts';
import { NO_TERMINAL } from '../helpers/settings.ts';
import { stubborn } from '../helpers/stubborn.ts';
import { type Answer, gate, type ModelRequest } from '../model-server/server.ts';

test.describe('three subagents at once', () => {
  const SERVICES = ['cart', 'orders', 'billing'];
  const goalOf = (service: string) => `Add a limit to ${service}`;
  const FILES = Object.fromEntries(
    SERVICES.map((service) => [`src/${service}.ts`, `export const name = '${service}';\n`]),
  );

  /** Delegates one edit for each service. Each subagent edits, runs a command, and sums up once `hold` settles. */
  function threeEdits(hold?: Promise<void>) {
    return ({ first, last, step }: ModelRequest): Answer => {
      const service = SERVICES.find((name) => first.startsWith(goalOf(name)));
      if (service) {
        const edit = { path: `src/${service}.ts`, oldText: ';\n', newText: ';\nexport const limit = 10;\n' };
        if (step === 0) return { calls: [{ name: 'edit_file', args: edit }] };
        if (step === 1) return { calls: [{ name: 'terminal', args: { command: 'echo checked-$((40 + 2))' } }] };
        return { text: `The ${service} service has its limit.`, hold };
      }
      if (step === 0) {
        const tasks = SERVICES.map((name) => ({ goal: goalOf(name) }));
        return { text: 'I will split this by service.', calls: [{ name: 'subagent', args: { tasks } }] };
      }
      const reported = SERVICES.filter((name) => last.text.includes(`The ${name} service has its limit.`));
      return reported.length ? `Limits are ready in ${reported.join(', ')}.` : 'They are still at work.';
    };
  }

  /** Starts them in Work Along, and waits until each is writing its summary. */
  async function start(app: App): Promise<void> {
    await app.send('Add a limit to each service, in parallel');
    await expect(app.page.getByRole('region', { name: 'Approval' })).toContainText('terminal');
    await app.button('Allow in this project').click();
    for (const service of SERVICES) {
      await app.server.waitFor(({ first, step }) => first.startsWith(goalOf(service)) && step === 2);
    }
  }

  test('work side by side, each with a card that shows its words as they come', async ({ open }) => {
    const app = await open({ script: threeEdits(gate().promise), files: FILES });
    const { page, server } = app;
    await start(app);
    expect(server.open).toBe(3);
    await page.getByRole('button', { name: /^3 subagents/ }).click();
    await expect(page.getByRole('article')).toHaveCount(3);
    const card = app.card(goalOf('cart'));
    await card.getByRole('button', { expanded: false }).click();
    await expect(card.getByRole('group', { name: 'Live output' })).toHaveText('The cart service has its limit.');
    await expect(card).toContainText('exit 0');
    await expectAccessible(app);
  });

  test('leave the main agent free to chat, and give it only their summaries', async ({ open }) => {
    const finish = gate();
    const app = await open({ script: threeEdits(finish.promise), files: FILES });
    const { page, server } = app;
    await start(app);
    await app.send('How is it going?');
    await expect(app.chat).toContainText('They are still at work.');
    await expect(app.button('Stop')).toBeVisible();

    finish.open();
    await expect(app.chat).toContainText('Limits are ready in cart, orders, billing.');
    await expect(app.button('Stop')).toBeHidden();
    const toMain = server.requests.filter(({ first }) => first.includes('each service'));
    expect(toMain.map(({ model }) => model)).toEqual(['scripted', 'scripted', 'scripted']);
    expect(JSON.stringify(toMain.map(({ messages }) => messages))).not.toContain('checked-42');
    await expect(await app.panel('Log')).toContainText('Ended, answered');
    await page.getByRole('combobox', { name: 'Show the log of' }).selectOption({ index: 2 });
    await expect(page.getByRole('region', { name: 'Transcript' })).toContainText('checked-42');
    await expectAccessible(app);
  });

  test('wait for review, where one is discarded and the rest land, and the turn is undone', async ({ open }) => {
    const app = await open({ script: threeEdits(), files: FILES });
    const { page } = app;
    await start(app);
    await expect(app.chat).toContainText('Limits are ready in cart, orders, billing.');
    expect(app.status()).toBe('');
    await app.button('Review 3 changes').click();
    await app.button('Close the review').click();
    await app.panel('Changes');
    const [cart, orders, billing] = SERVICES.map((service) => change(app, goalOf(service)));
    await expect(cart.getByText('export const limit = 10;')).toBeVisible();
    await expectAccessible(app);

    await app.button('Discard', billing).click();
    await expect(billing).toContainText('Discarded');
    await app.button('Land all').click();
    await expect(cart).toContainText('Landed');
    await expect(orders).toContainText('Landed');
    expect(app.status()).toBe(' M src/cart.ts\n M src/orders.ts\n');
    expect(app.read('src/cart.ts')).toBe("export const name = 'cart';\nexport const limit = 10;\n");

    await app.button('Undo turn').click();
    const dialog = page.getByRole('dialog', { name: 'Undo this turn?' });
    await expect(dialog.getByRole('group', { name: 'Files' }).getByRole('listitem')).toContainText([
      'src/cart.ts',
      'src/orders.ts',
    ]);
    await app.button('Undo turn', dialog).click();
    await expect.poll(() => app.status()).toBe('');
  });
});

test('a card steers its subagent, and keeps the words being typed while others are cleared', async ({ open }) => {
  const steered = gate();
  const app = await open({
    settings: NO_TERMINAL,
    script: play({
      'Get a greeting': [delegate('Greet the user', 'Be quick')],
      'Greet the user': [{ ...write('greeting.txt', 'Hello\n'), text: 'Greeting.', hold: steered.promise }],
      'In French, please': [write('greeting.txt', 'Bonjour\n')],
      'Be quick': [],
    }),
  });
  const { page } = app;
  await app.send('Get a greeting');
  const card = await openCard(app, 'Greet the user');
  await expect(app.card('Be quick')).toContainText('Completed');
  await expect(card.getByRole('group', { name: 'Live output' })).toHaveText('Greeting.');
  await card.getByRole('textbox', { name: 'Steer' }).fill('In French, please');
  await app.button('Clear finished').click();
  await expect(page.getByRole('article')).toHaveCount(1);
  await expect(card.getByRole('textbox', { name: 'Steer' })).toHaveValue('In French, please');
  await app.button('Steer', card).click();
  await expect(card.getByRole('textbox')).toBeEmpty();
  steered.open();
  await answered(app, 'Get a greeting');
  await app.button('Land', card).click();
  await expect.poll(() => app.read('greeting.txt')).toBe('Bonjour\n');
});

test('a follow-up resumes a subagent with its history and its files', async ({ open }) => {
  const app = await open({
    settings: NO_TERMINAL,
    script: play({
      'Get a greeting': [delegate('Greet the user')],
      'Greet the user': [write('greeting.txt', 'Bonjour\n')],
      'Now read it back': [call('read_file', { path: 'greeting.txt' })],
    }),
  });
  await turn(app, 'Get a greeting');
  const card = await openCard(app, 'Greet the user');
  await followUp(card, 'Now read it back');
  await expect(card).toContainText('Done: Now read it back');
  expect(latestOf(app, 'Greet the user').results[0]).toContain('Bonjour');
  await app.button('Land', card).click();
  await expect.poll(() => app.read('greeting.txt')).toBe('Bonjour\n');
});

test.describe('a subagent with a terminal', () => {
  test.skip(process.platform !== 'linux', 'The commands and the sandbox are those of Linux.');

  /** Lets a subagent's command go on, which waits for as long as its file `waiting` is empty. */
  function release({ home }: App): void {
    const worktrees = join(home, 'worktrees');
    const paths = listLiveFolder(worktrees);
    writeFileSync(
      join(
        worktrees,
        paths.find((path) => path.endsWith('/waiting'))!,
      ),
      'go',
    );
  }

  const CHECK = 'echo began-$((1 + 1)); seq 101 103';
  const settings = { mode: 'run-it-yourself' };

  /** One subagent reads a file that is not committed, tries to write outside and runs `command`. Another only boasts. */
  async function checkTheShop(app: App, command: string): Promise<Locator> {
    app.server.script = play({
      'Check the shop': [delegate('Run the checks', { goal: 'Boast a little', tools: ['read'] })],
      'Run the checks': [shell(`cat draft.txt; echo escaped > ${app.home}/escaped.txt`), shell(command)],
      'Boast a little': ['I edited ten files.'],
      'Build in the background': [
        call('terminal', { command: 'echo built-$((2 + 1))', background: true }),
        call('terminal', { job: 1, timeoutSeconds: 60 }),
      ],
      'What did they say?': [],
    });
    app.write('draft.txt', 'Not committed yet\n');
    await app.send('Check the shop');
    return openCard(app, 'Run the checks');
  }

  test('shows it live, in either theme, and takes no typing', async ({ open }) => {
    const app = await open({ settings });
    const { page } = app;
    const card = await checkTheShop(
      app,
      'touch waiting; echo began-$((1 + 1))\nuntil [ -s waiting ]; do sleep 0.05; done; rm waiting; seq 101 103',
    );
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

  test('has a card with the evidence of what it did, whatever it claims, and a transcript of its own', async ({
    open,
  }) => {
    const app = await open({ settings });
    const { page } = app;
    const card = await checkTheShop(app, CHECK);
    await answered(app, 'Check the shop');
    expect(existsSync(join(app.home, 'escaped.txt'))).toBe(false);
    await expect(card).toContainText('2 tool calls · 0 files changed · 2 commands');
    await expect(card.getByRole('listitem')).toHaveText([/^cat draft.txt.*exit [12]$/, /^echo began.*exit 0$/s]);
    await expect(card).toContainText(/Model\s*local\/scripted\s*Tokens.* in · \d+ out\s*Cost\s*Unknown/);
    await expect(card).toContainText(/Isolation\s*Sandboxed by bubblewrap/);
    await expectAccessible(app);
    const boast = await openCard(app, 'Boast a little');
    await expect(boast).toContainText(/I edited ten files.*0 tool calls · 0 files changed/);
    await expect(app.button('Open terminal', boast)).toBeHidden();

    await app.button('Open transcript', card).click();
    const transcript = page.getByRole('region', { name: 'Transcript' });
    await transcript.getByText('Result of terminal, exit 0').click();
    await expect(transcript.getByRole('group', { name: 'Output' })).toHaveText('began-2\n101\n102\n103\nExit code: 0');
    await expect(transcript).not.toContainText('I edited ten files.');
  });

  test('runs a background job in a follow-up, with the network switched off meanwhile', async ({ open }) => {
    const app = await open({ settings });
    const { page } = app;
    const card = await checkTheShop(app, CHECK);
    await answered(app, 'Check the shop');
    const advanced = await app.settings('Advanced');
    await advanced.getByRole('switch', { name: 'Network in the sandbox' }).uncheck();
    await expect(advanced).toContainText('The network is off.');
    await page.keyboard.press('Escape');
    await app.panel('Subagents');
    await followUp(card, 'Build in the background');
    await expect(card).toContainText(
      /Done: Build in the background.*background job ended, exit 0.*The network is off/s,
    );
    await app.button('Open terminal', card).click();
    await expect(page.locator('.xterm-rows')).toContainText(/# read background job 1\s*built-3\s*Exit code: 0/);
    await page.keyboard.press('Escape');
    await expect(app.button('Stop')).toBeHidden();
  });

  test('is cleared from the panel, and the main agent keeps its summary but never had its output', async ({ open }) => {
    const app = await open({ settings });
    const { page } = app;
    await checkTheShop(app, CHECK);
    await answered(app, 'Check the shop');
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

test.describe('each mode asks what it should, and no more', () => {
  test.skip(process.platform !== 'linux', 'The commands and the sandbox are those of Linux.');

  const approval = ({ page }: App) => page.getByRole('region', { name: 'Approval' });
  const outsideOf = (app: App) => join(app.project, '..', 'outside.txt');

  async function pick(app: App, mode: string): Promise<void> {
    await app.page.getByRole('button', { name: /^Mode:/ }).click();
    await app.page.getByRole('menuitemradio', { name: mode }).click();
    await expect(app.button(`Mode: ${mode}`)).toBeVisible();
  }

  async function answer(app: App, question: RegExp, button: string): Promise<void> {
    await expect(approval(app)).toContainText(question);
    await app.button(button, approval(app)).click();
  }

  test('Read Only lets no agent write', async ({ open }) => {
    const app = await open({
      script: play({
        'Only look': [write('look.txt', 'x'), delegate({ goal: 'Write anyway', tools: ['read', 'write'] })],
        'Write anyway': [write('anyway.txt', 'x')],
      }),
    });
    await pick(app, 'Read Only');
    await turn(app, 'Only look');
    for (const agent of ['Only look', 'Write anyway'])
      expect(heard(latestOf(app, agent))).toContain('Refused: write_file');
    expect(app.status()).toBe('');
  });

  test('Work Along asks before each edit and new command, and Settings takes an answer back', async ({ open }) => {
    const app = await open({
      settings: { mode: 'read-only' },
      script: play({
        'Work with me': [
          write('refused.txt', 'x'),
          shell('touch one.txt'),
          shell('touch two.txt'),
          delegate('Draft a note'),
        ],
        'Draft a note': [write('note.txt', 'Note\n')],
      }),
    });
    await pick(app, 'Work Along');
    await app.send('Work with me');
    await answer(app, /Change this file\?.*refused.txt/, 'No');
    await answer(app, /Run this command\?.*touch one.txt/, 'Always in this project');
    await expect(approval(app)).toContainText('Let subagents use a terminal');
    await expectAccessible(app);
    await app.button('No', approval(app)).click();
    await answered(app, 'Work with me');
    expect(latestOf(app, 'Draft a note').tools).not.toContain('terminal');
    await expect(app.button('Review 1 change')).toBeVisible();
    expect(app.status()).toBe('?? one.txt\n?? two.txt\n');

    const project = await app.settings('Project');
    await app.button('Remove touch', project).click();
    await expect(project).toContainText('Nothing yet.');
  });

  test('Run It Yourself asks only before a command leaves the sandbox', async ({ open }) => {
    const app = await open({ settings: ({ project }) => ({ projects: { [project]: { subagentTerminal: false } } }) });
    const outside = outsideOf(app);
    app.server.script = play({
      'Run it': [
        shell(`touch inside.txt ${outside}`),
        call('terminal', { command: `touch ${outside}`, outsideSandbox: true }),
        delegate('Add a file'),
      ],
      'Add a file': [write('added.txt', 'Added\n')],
    });
    await (await app.settings('Project')).getByRole('combobox', { name: 'Subagent terminal' }).selectOption('Allowed');
    await app.page.keyboard.press('Escape');

    await pick(app, 'Run It Yourself');
    await app.send('Run it');
    await expect(approval(app)).toContainText('outside the sandbox');
    expect([app.read('inside.txt'), existsSync(outside)]).toEqual(['', false]);
    await app.button('Allow once', approval(app)).click();
    await answered(app, 'Run it');
    expect([app.read('added.txt'), existsSync(outside)]).toEqual(['Added\n', true]);
    expect(latestOf(app, 'Add a file').tools).toContain('terminal');
  });

  test('Hands Off asks nothing, even outside the project', async ({ open }) => {
    const app = await open();
    const outside = outsideOf(app);
    writeFileSync(outside, '');
    app.server.script = play({ 'Go ahead': [shell(`rm ${outside}`), write('free.txt', 'Free\n')] });
    await pick(app, 'Hands Off');
    await turn(app, 'Go ahead');
    expect([app.read('free.txt'), existsSync(outside)]).toEqual(['Free\n', false]);
  });
});

test.describe('Stop', () => {
  test.skip(process.platform !== 'linux', 'Processes are counted in /proc.');

  const settings = ({ server }: Pick<App, 'server'>) => ({
    mode: 'hands-off',
    delegation: { maxConcurrent: 4 },
    // A cool-down is shared by all who use a provider.
    providers: Object.fromEntries(
      ['local', 'busy'].map((name) => [name, { kind: 'openai-compatible', baseUrl: server.url }]),
    ),
  });

  /** Starts six subagents under a cap of four: two run commands, one streams, one backs off and two are queued. */
  async function startSix(app: App) {
    const [alone, child] = [stubborn(), stubborn()];
    app.server.script = play({
      'Start them all': [
        inBackground(
          'Serve alone',
          'Edit and serve',
          'Stream on',
          { goal: 'Back off', model: 'busy/scripted' },
          'Go next',
          'Wait in line',
        ),
      ],
      'Serve alone': [shell(alone.command)],
      'Edit and serve': [write('half.txt', 'Half done\n'), shell(child.command)],
      'Stream on': [endless('So far so good')],
      'Back off': [{ status: 429, error: 'Slow down.', headers: { 'retry-after': '290' } }],
      'Go next': [endless('My turn')],
      'Anyone there?': [],
    });
    await app.send('Start them all');
    await expect(app.chat).toContainText('Done: Start them all');
    await app.page.getByRole('button', { name: /^6 subagents/ }).click();
    await expect.poll(() => [alone.alive(), child.alive()]).toEqual([3, 3]);
    await expect(app.card('Go next')).toContainText('Queued');
    await expect(await openCard(app, 'Back off')).toContainText(/Retrying in \d+ s \(attempt 1\)/);
    return { alone, child };
  }

  test('on a card ends that subagent and its processes, and the next takes its place', async ({ open }) => {
    const app = await open({ settings });
    const { server } = app;
    const { alone, child } = await startSix(app);
    await app.button('Stop subagent', app.card('Serve alone')).click();
    await expect(app.card('Serve alone')).toContainText('Aborted');
    expect([alone.alive(), child.alive()]).toEqual([0, 3]);
    await server.waitFor(({ first }) => first.startsWith('Go next'));
    await expect(app.card('Wait in line')).toContainText('Queued');
  });

  test('in the composer ends every request and process, lands nothing, and keeps the work', async ({ open }) => {
    const app = await open({ settings });
    const { server } = app;
    const { alone, child } = await startSix(app);
    const asked = server.requests.length;
    await app.button('Stop').click();
    await expect(app.card('Edit and serve')).toContainText('Aborted');
    expect(child.alive()).toBe(0);
    await expect(app.page.getByRole('article').filter({ hasText: 'Stopped by the user.' })).toHaveCount(6);
    await expect(app.button('Stop')).toBeHidden();
    expect(alone.alive()).toBe(0);
    await latestOf(app, 'Stream on').closed;
    await expect(await openCard(app, 'Stream on')).toContainText('So far so good');

    await turn(app, 'Anyone there?');
    expect(server.requests).toHaveLength(asked + 1);
    expect(requestsOf(app, 'Wait in line')).toEqual([]);
    expect(app.read('half.txt')).toBeNull();
    await app.button('Land', app.card('Edit and serve')).click();
    await expect.poll(() => app.read('half.txt')).toBe('Half done\n');
  });
});
