import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Locator } from '@playwright/test';
import { authorizingServer } from '../../src-main/tools/mcp/testing/authorizing.ts';
import { violationsIn } from '../helpers/accessible.ts';
import type { App } from '../helpers/app.ts';
import { muster } from '../helpers/command-line.ts';
import { expect, test } from '../helpers/fixtures.ts';
import { EVERYTHING, filesHolding, MOODY, openIntegrations } from '../helpers/integrations.ts';
import { ask, call, delegate, latestOf, play, turn } from '../helpers/play.ts';
import type { Answer, ModelRequest } from '../model-server/server.ts';

const SECRET = 'correct-horse-7';
const BY_HAND = { command: 'no-such-program-here', env: { TOKEN: 'written-by-hand' } };

function isAlive(pid: number) {
  try {
    process.kill(pid, 0);
    return !existsSync('/proc/self') || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

/** Adds a server by the form, and returns its row. Settings stays open. */
async function addServer(app: App, name: string, commandOrAddress: string, secret?: string): Promise<Locator> {
  const { pane, row } = await openIntegrations(app);
  await app.button('Add server').click();
  await pane.getByLabel('Name').fill(name);
  await pane.getByLabel('Command or address').fill(commandOrAddress);
  if (secret) {
    await app.button('Add variable').click();
    await pane.getByLabel('Variable', { exact: true }).fill('DOCS_TOKEN');
    await pane.getByLabel('Value').fill(secret);
  }
  await app.button('Save').click();
  return row(name);
}

/** The result of the last tool that this subagent called. */
const resultOf = (app: App, goal: string) => latestOf(app, goal).results[0];

test.describe('a server that runs on this computer', () => {
  const DOCS = `node "${EVERYTHING}" stdio`;
  const tracker = { command: 'node', args: [MOODY] };

  /** Starts the tracker, which notes its process ids in the project. The result lists them. */
  async function pasteTracker(app: App): Promise<() => number[]> {
    const { pane, row } = await openIntegrations(app);
    await app.button('Paste JSON').click();
    await pane
      .getByLabel('JSON from')
      .fill(JSON.stringify({ mcpServers: { tracker: { ...tracker, cwd: app.project } } }));
    await app.button('Add').click();
    await expect(row('tracker').getByRole('status')).toHaveText('Connected');
    return () => [...app.read('heard')!.matchAll(/started (\d+)/g)].map(([, pid]) => Number(pid));
  }

  test('that cannot start says why, in the pane and in the chat', async ({ open }) => {
    const app = await open({ settings: { mcpServers: { 'by-hand': BY_HAND } } });
    const { row } = await openIntegrations(app);
    await expect(row('by-hand').getByRole('alert')).toContainText('no-such-program-here was not found');
    await app.button('Close').click();
    await ask(app, 'Hi', 'Hello.');
    await expect(app.chat).toContainText('The MCP server "by-hand" did not start');
  });

  test('serves subagents, and its secret reaches no model, page or file', async ({ launch }) => {
    const app = await launch({
      env: { OPENAI_API_KEY: 'sk-of-a-provider' },
      settings: { mcpServers: { 'by-hand': BY_HAND } },
      script: play({
        'Pull from the docs': [
          delegate({ goal: 'Add up', tools: ['mcp:docs'] }, { goal: 'Look around', tools: ['mcp:docs'] }),
        ],
        'Add up': [call('mcp__docs__get-sum', { a: 20, b: 22 })],
        'Look around': [call('mcp__docs__get-env', {})],
      }),
    });
    const { page } = app;
    const docs = await addServer(app, 'docs', DOCS, SECRET);
    await expect(docs.getByRole('status')).toHaveText('Connected');
    await docs.getByRole('checkbox').check();
    await expect
      .poll(() => app.savedSettings().mcpServers)
      .toMatchObject({
        docs: { env: { DOCS_TOKEN: '${keychain}' }, allowSubagentWrites: true },
      });
    expect(await violationsIn(page, '[role=dialog]')).toEqual([]);
    await page.keyboard.press('Escape');

    await turn(app, 'Pull from the docs');
    expect(resultOf(app, 'Add up')).toContain('42');
    expect(resultOf(app, 'Look around')).toContain('"DOCS_TOKEN": "[hidden]"');
    expect(resultOf(app, 'Look around')).not.toMatch(/OPENAI_API_KEY|ELECTRON_RUN_AS_NODE/);
    const known = [await app.command('app.state'), await app.command('mcp.list')];
    expect(JSON.stringify(known)).toContain('DOCS_TOKEN');
    expect(JSON.stringify(known)).not.toMatch(new RegExp(`${SECRET}|written-by-hand`));
    await app.kill();
    expect(filesHolding(app, SECRET)).toEqual([]);
  });

  test('is a toolset that subagents may use from the start', async ({ open }) => {
    const app = await open({ settings: { mcpServers: { docs: BY_HAND } } });
    const { page } = app;
    await pasteTracker(app);
    await page.getByRole('tab', { name: 'Advanced' }).click();
    for (const name of ['web', 'mcp:docs', 'mcp:tracker'])
      await expect(page.getByRole('group', { name: 'Subagent toolsets' }).getByLabel(name)).toBeChecked();
  });

  test('is started afresh by Test', async ({ open }) => {
    const app = await open();
    const pids = await pasteTracker(app);
    await app.button('Test', app.page.getByRole('group', { name: 'tracker', exact: true })).click();
    await expect.poll(() => pids().map(isAlive)).toEqual([false, true]);
    await expect(app.page.getByRole('group', { name: 'tracker', exact: true }).getByRole('status')).toHaveText(
      'Connected',
    );
    await app.page.getByText('in the toolset mcp:tracker').click();
    expect(await violationsIn(app.page, '[role=dialog]')).toEqual([]);
  });

  test('ends with the app, and so does a stubborn process that it started', async ({ launch }) => {
    const app = await launch({
      script: play({
        'Pull from the tracker': [delegate({ goal: 'Ask the tracker', tools: ['mcp:tracker'] })],
        'Ask the tracker': [call('mcp__tracker__stubborn', {})],
      }),
    });
    const pids = await pasteTracker(app);
    await app.button('Close').click();
    await turn(app, 'Pull from the tracker');
    const stubborn = [pids().at(-1)!, Number(resultOf(app, 'Ask the tracker'))];
    expect(stubborn.map(isAlive)).toEqual([true, true]);
    await (process.platform === 'win32' ? app.quit() : app.kill());
    await expect.poll(() => stubborn.filter(isAlive)).toEqual([]);
  });

  test('is renamed, disabled and removed, and the model then lacks its tools', async ({ launch }) => {
    const app = await launch({
      settings: { mcpServers: { 'by-hand': BY_HAND } },
      script: ({ tools }) => `Docs are ${tools.some((name) => name.endsWith('__echo')) ? 'on' : 'off'}.`,
    });
    const { page } = app;
    await expect((await addServer(app, 'docs', DOCS, SECRET)).getByRole('status')).toHaveText('Connected');
    await app.button('Close').click();
    await ask(app, 'What have you?', 'Docs are on.');

    const { pane, row } = await openIntegrations(app);
    await app.button('Edit', row('docs')).click();
    await pane.getByLabel('Name').fill('wiki');
    await app.button('Save').click();
    await expect(row('wiki').getByRole('status')).toHaveText('Connected');
    await app.button('Disable', row('wiki')).click();
    await expect(row('wiki').getByRole('status')).toHaveText('Disabled');
    await app.button('Remove', row('by-hand')).click();
    await app.button('Remove', page.getByRole('dialog', { name: 'Remove by-hand?' })).click();
    await expect(page.getByRole('dialog', { name: 'Remove by-hand?' })).toBeHidden();
    expect(Object.keys(app.savedSettings().mcpServers!)).toEqual(['wiki']);
    await app.button('Close').click();
    await app.send('What now?');
    await expect(app.chat).toContainText('Docs are off.');
    await app.quit();
    expect(filesHolding(app, SECRET)).toEqual([]);
  });
});

test.describe('a server that an agent and a setting name', () => {
  const project = {
    files: {
      '.claude/agents/librarian.md': '---\nname: librarian\ndescription: d\ntools: mcp__docs__find\n---\nFind.',
    },
    settings: { mcpServers: { docs: BY_HAND }, delegation: { toolsets: ['read', 'mcp:docs'] } },
  };

  test('names them before it is removed', async ({ open }) => {
    const app = await open(project);
    const { row } = await openIntegrations(app);
    await app.button('Remove', row('docs')).click();
    await expect(app.page.getByRole('dialog', { name: 'Remove docs?' })).toContainText(/librarian.*Subagent toolsets/);
  });

  test('names them before it is renamed, and the setting follows', async ({ launch }) => {
    const app = await launch(project);
    const { pane, row } = await openIntegrations(app);
    await app.button('Edit', row('docs')).click();
    // Escape leaves only the form.
    await app.page.keyboard.press('Escape');
    await app.button('Edit', row('docs')).click();
    await pane.getByLabel('Name').fill('wiki');
    await expect(pane.getByRole('note')).toContainText(/mcp:wiki in:Subagent toolsets.*does not edit.*librarian/);
    await app.button('Save').click();
    await expect.poll(() => app.savedSettings().delegation).toEqual({ toolsets: ['read', 'mcp:wiki'] });
    await app.restart();
    const renamed = (await openIntegrations(app)).row('wiki');
    await expect(renamed.getByRole('alert')).toContainText('no-such-program-here was not found');
  });
});

test.describe('a server that wants a sign-in', () => {
  let service: Awaited<ReturnType<typeof authorizingServer>>;
  test.beforeEach(async () => void (service = await authorizingServer()));
  test.afterEach(() => service.close());

  function script({ tools, last }: ModelRequest): Answer {
    if (last.role === 'tool') return `You are ${last.text}`;
    return tools.includes('mcp__tracker__whoami') ? call('mcp__tracker__whoami', {}) : 'No idea.';
  }

  /** Adds the server. `signIn` presses Sign in, visits the address as a browser would, and returns the page's text. */
  async function addTracker(app: App) {
    await app.electron.evaluate(
      ({ shell }) => void (shell.openExternal = async (url) => void Object.assign(globalThis, { opened: url })),
    );
    const tracker = await addServer(app, 'tracker', service.url);
    await expect(tracker.getByRole('status')).toHaveText('Needs a sign-in');
    // Only a computer with no keyring offers the choice.
    for (const choice of await tracker.getByLabel('Store the sign-in unprotected').all()) await choice.check();
    async function signIn(): Promise<string> {
      await app.button('Sign in').click();
      await expect(tracker).toContainText('Finish signing in at 127.0.0.1');
      return (await fetch(await app.electron.evaluate(() => Reflect.get(globalThis, 'opened')))).text();
    }
    return { tracker, signIn };
  }

  test('is named by muster run, which goes on without it', async ({ prepare }) => {
    const app = await prepare({ script, settings: { mcpServers: { tracker: { url: service.url } } } });
    expect(await muster(app, 'run', 'Who am I?')).toMatchObject({
      code: 0,
      out: 'No idea.\n',
      err: expect.stringContaining('"tracker" needs you to sign in'),
    });
  });

  test('says so when the sign-in is denied, and takes another try', async ({ launch }) => {
    const app = await launch();
    const { tracker, signIn } = await addTracker(app);
    service.consents = false;
    expect(await signIn()).toContain('was denied');
    await expect(tracker.getByRole('alert')).toContainText('was denied');
    service.consents = true;
    expect(await signIn()).toContain('You are signed in');
    await expect(tracker.getByRole('status')).toHaveText('Connected');
    expect(await violationsIn(app.page, '[role=dialog]')).toEqual([]);
  });

  test('serves the chat and muster run from one sign-in, which is renewed once', async ({ launch }) => {
    const app = await launch({ script });
    const { tracker, signIn } = await addTracker(app);
    await signIn();
    await expect(tracker.getByRole('status')).toHaveText('Connected');
    await app.button('Close').click();

    service.expire();
    expect(await muster(app, 'run', 'Who am I?')).toMatchObject({ code: 0, out: 'You are Ada, with [hidden]\n' });
    await app.send('Who am I?');
    await expect(app.chat).toContainText('You are Ada, with [hidden]');
    expect(service.heard.filter((step) => step === 'refresh')).toHaveLength(1);
  });

  test('stays signed in over a restart, until Sign out revokes the sign-in', async ({ launch }) => {
    const app = await launch();
    const { tracker, signIn } = await addTracker(app);
    await signIn();
    await expect(tracker.getByRole('status')).toHaveText('Connected');
    await app.restart();
    const later = (await openIntegrations(app)).row('tracker');
    await expect(later.getByRole('status')).toHaveText('Connected');
    await app.button('Sign out').click();
    await expect(later.getByRole('status')).toHaveText('Needs a sign-in');
    await expect.poll(() => service.heard.at(-1)).toBe('revoke');
    expect(readFileSync(join(app.home, 'keys.json'), 'utf8')).toBe('{}');
  });
});

test.describe("a project's own server", () => {
  const entry = {
    command: 'node',
    args: [EVERYTHING, 'stdio'],
    env: { TEAM: '${TEAM:-bees}', KEY: '${input:api-key}' },
  };
  const project = {
    files: { '.mcp.json': JSON.stringify({ mcpServers: { shed: entry } }) },
    script: ({ tools, last }) =>
      last.text.includes('Oslo')
        ? `Asked: ${last.text}`
        : `I have: ${tools.filter((name) => name.startsWith('mcp__')).join(' ') || 'nothing'}.`,
  };

  /** Approves it and gives the input that it asks for. Settings stays open. */
  async function approve(app: App): Promise<Locator> {
    const shed = (await openIntegrations(app)).row('shed');
    await app.button('Approve').click();
    await shed.getByLabel('api-key').fill('hunter-two');
    await app.button('Save', shed).click();
    await expect(shed.getByRole('status')).toHaveText('Connected');
    return shed;
  }

  test('waits for approval, and the pane shows all that it would run', async ({ open }) => {
    const app = await open(project);
    await app.send('What have you?');
    await expect(app.chat).toContainText('I have: nothing.');
    await expect(app.chat).toContainText('server "shed" waits for your approval');
    const shed = (await openIntegrations(app)).row('shed');
    for (const fact of [`${EVERYTHING} stdio`, app.project, 'TEAM=${TEAM:-bees}', 'Gets your variablesTEAM'])
      await expect(shed).toContainText(fact);
    expect(await violationsIn(app.page, '[role=dialog]')).toEqual([]);
  });

  test('once approved gives its prompts and the chosen tools, and the project is left as it was', async ({ open }) => {
    const app = await open(project);
    const shed = await approve(app);
    await shed.getByText('in the toolset mcp:shed').click();
    await app.button('None').click();
    for (const name of ['get-sum', 'echo']) await shed.getByRole('checkbox', { name }).check();
    await expect(shed).toContainText(/2 of \d+ tools/);
    await app.button('Close').click();
    await app.send('And now?');
    await expect(app.chat).toContainText('I have: mcp__shed__echo mcp__shed__get-sum.');
    await app.send('/mcp__shed__args-prompt Oslo');
    await expect(app.chat).toContainText(/Asked: .*weather in Oslo/s);
    expect(app.status()).toBe('');
  });

  test('is asked about again when it changes, with hidden characters shown, and can be declined', async ({ open }) => {
    const app = await open(project);
    const shed = await approve(app);
    await app.button('Close').click();
    app.write(
      '.mcp.json',
      JSON.stringify({ mcpServers: { shed: { ...entry, args: [EVERYTHING, 'stdio\n\u202Eb'] } } }),
    );
    expect((await muster(app, 'run', 'What have you?')).err).toContain('"shed" (changed) waits for your approval');
    await openIntegrations(app);
    await expect(shed.getByRole('status')).toHaveText('Changed, and waits for approval');
    await expect(shed).toContainText(String.raw`stdio\u{a}\u{202e}b`);
    await app.button('Decline').click();
    await expect(shed.getByRole('status')).toHaveText('Declined');
  });
});
