import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { authorizingServer } from '../../src-main/tools/mcp/testing/authorizing.ts';
import { type App, expect, test } from '../app.ts';
import { violationsIn } from '../helpers/accessible.ts';
import { muster } from '../helpers/command-line.ts';
import type { ModelRequest } from '../model-server/server.ts';

const EVERYTHING = createRequire(import.meta.url).resolve('@modelcontextprotocol/server-everything/dist/index.js');

async function openPane(app: App) {
  await app.settings('General');
  await app.page.getByRole('tab', { name: 'Integrations' }).click();
  const pane = app.page.getByRole('tabpanel', { name: 'Integrations' });
  return { pane, row: (name: string) => pane.getByRole('group', { name, exact: true }) };
}

test('a sign-in in the window serves the chat and muster run, is renewed, and ends with Sign out', async ({
  launch,
}) => {
  const service = await authorizingServer();
  const script = ({ tools, last }: ModelRequest) => {
    if (last.role === 'tool') return `You are ${last.text}`;
    return tools.includes('mcp__tracker__whoami')
      ? { calls: [{ name: 'mcp__tracker__whoami', args: {} }] }
      : 'No idea.';
  };
  const app = await launch({ script });
  await app.electron.evaluate(
    ({ shell }) => void (shell.openExternal = async (url) => void Object.assign(globalThis, { opened: url })),
  );
  const visit = async () => (await fetch(await app.electron.evaluate(() => Reflect.get(globalThis, 'opened')))).text();
  const { pane, row } = await openPane(app);
  await app.button('Add server').click();
  await pane.getByLabel('Name').fill('tracker');
  await pane.getByLabel('Command or address').fill(service.url);
  await app.button('Save').click();
  await expect(row('tracker').getByRole('status')).toHaveText('Needs a sign-in');
  const before = await muster(app, 'run', 'Who am I?');
  expect(before).toMatchObject({
    code: 0,
    out: 'No idea.\n',
    err: expect.stringContaining('"tracker" needs you to sign in'),
  });

  // Only a computer with no keyring offers the choice.
  for (const choice of await row('tracker').getByLabel('Store the sign-in unprotected').all()) await choice.check();
  service.consents = false;
  await app.button('Sign in').click();
  await expect(row('tracker')).toContainText('Finish signing in at 127.0.0.1');
  expect(await visit()).toContain('was denied');
  await expect(row('tracker').getByRole('alert')).toContainText('was denied');
  service.consents = true;
  await app.button('Sign in').click();
  await expect(row('tracker')).toContainText('Finish signing in');
  expect(await visit()).toContain('You are signed in');
  await expect(row('tracker').getByRole('status')).toHaveText('Connected');
  expect(await violationsIn(app.page, '[role=dialog]')).toEqual([]);
  await app.button('Close').click();

  service.expire();
  expect(await muster(app, 'run', 'Who am I?')).toMatchObject({ code: 0, out: 'You are Ada, with [hidden]\n' });
  await app.send('Who am I?');
  await expect(app.chat).toContainText('You are Ada, with [hidden]');
  expect(service.heard.filter((step) => step === 'refresh')).toHaveLength(1);

  await app.restart();
  const later = (await openPane(app)).row('tracker');
  await expect(later.getByRole('status')).toHaveText('Connected');
  await app.button('Sign out').click();
  await expect(later.getByRole('status')).toHaveText('Needs a sign-in');
  await expect.poll(() => service.heard.at(-1)).toBe('revoke');
  expect(readFileSync(join(app.home, 'keys.json'), 'utf8')).toBe('{}');
  service.close();
});

test("a project's server is shown, approved, narrowed, and asked about again when it changes", async ({ launch }) => {
  const entry = {
    command: 'node',
    args: [EVERYTHING, 'stdio'],
    env: { TEAM: '${TEAM:-bees}', KEY: '${input:api-key}' },
  };
  const app = await launch({
    files: { '.mcp.json': JSON.stringify({ mcpServers: { shed: entry } }) },
    script: ({ tools, last }) =>
      last.text.includes('Oslo')
        ? `Asked: ${last.text}`
        : `I have: ${tools.filter((name) => name.startsWith('mcp__')).join(' ') || 'nothing'}.`,
  });
  await app.send('What have you?');
  await expect(app.chat).toContainText('I have: nothing.');
  await expect(app.chat).toContainText('server "shed" waits for your approval');
  const shed = (await openPane(app)).row('shed');
  for (const fact of [`${EVERYTHING} stdio`, app.project, 'TEAM=${TEAM:-bees}', 'Gets your variablesTEAM'])
    await expect(shed).toContainText(fact);
  expect(await violationsIn(app.page, '[role=dialog]')).toEqual([]);
  await app.button('Approve').click();
  await shed.getByLabel('api-key').fill('hunter-two');
  await app.button('Save', shed).click();
  await expect(shed.getByRole('status')).toHaveText('Connected');
  await shed.getByText('in the toolset mcp:shed').click();
  await app.button('None').click();
  for (const name of ['get-sum', 'echo']) await shed.getByRole('checkbox', { name }).check();
  await expect(shed).toContainText(/2 of \d+ tools/);
  await app.button('Close').click();
  await app.send('And now?');
  await expect(app.chat).toContainText('I have: mcp__shed__echo mcp__shed__get-sum.');
  await app.send('/mcp__shed__args-prompt Oslo');
  await expect(app.chat).toContainText(/Asked: .*weather in Oslo/s);
  expect(app.git('status', '--short')).toBe('');

  app.write('.mcp.json', JSON.stringify({ mcpServers: { shed: { ...entry, args: [EVERYTHING, 'stdio\n\u202Eb'] } } }));
  expect((await muster(app, 'run', 'What have you?')).err).toContain('"shed" (changed) waits for your approval');
  await openPane(app);
  await expect(shed.getByRole('status')).toHaveText('Changed, and waits for approval');
  await expect(shed).toContainText(String.raw`stdio\u{a}\u{202e}b`);
  await app.button('Decline').click();
  await expect(shed.getByRole('status')).toHaveText('Declined');
});

test('renaming and removing a server name its agents first, and Escape leaves only the form', async ({ launch }) => {
  const docs = { command: 'no-such-program-here', env: { TOKEN: 'written-by-hand' } };
  const app = await launch({
    files: {
      '.claude/agents/librarian.md': '---\nname: librarian\ndescription: d\ntools: mcp__docs__find\n---\nFind.',
    },
    settings: { mcpServers: { docs }, delegation: { toolsets: ['read', 'mcp:docs'] } },
  });
  const { pane, row } = await openPane(app);
  await app.button('Remove', row('docs')).click();
  await expect(app.page.getByRole('dialog', { name: 'Remove docs?' })).toContainText(/librarian.*Subagent toolsets/);
  await app.page.keyboard.press('Escape');
  await app.button('Edit', row('docs')).click();
  await app.page.keyboard.press('Escape');
  await app.button('Edit', row('docs')).click();
  await pane.getByLabel('Name').fill('wiki');
  await expect(pane.getByRole('note')).toContainText(/mcp:wiki in:Subagent toolsets.*does not edit.*librarian/);
  await app.button('Save').click();
  await expect.poll(() => app.savedSettings().delegation).toEqual({ toolsets: ['read', 'mcp:wiki'] });
  await app.restart();
  await expect((await openPane(app)).row('wiki').getByRole('alert')).toContainText(
    'no-such-program-here was not found',
  );
});
