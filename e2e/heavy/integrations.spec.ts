import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { type App, expect, test } from '../app.ts';
import { violationsIn } from '../helpers/accessible.ts';
import type { ModelRequest } from '../model-server/server.ts';

const EVERYTHING = createRequire(import.meta.url).resolve('@modelcontextprotocol/server-everything/dist/index.js');
const MOODY = join(import.meta.dirname, '../../src-main/tools/mcp/testing/fixtures/moody.js');
const SECRET = 'correct-horse-7';

const isMain = ({ system }: ModelRequest) => system.startsWith('You are the main agent');
const call = (name: string, args: object) => ({ calls: [{ name, args }] });

async function openPane(app: App) {
  await app.settings('General');
  await app.page.getByRole('tab', { name: 'Integrations' }).click();
  return app.page.getByRole('tabpanel', { name: 'Integrations' });
}

function filesWithSecret(app: App) {
  return readdirSync(app.home, { recursive: true, encoding: 'utf8' }).filter((name) => {
    const path = join(app.home, name);
    return statSync(path, { throwIfNoEntry: false })?.isFile() && readFileSync(path).includes(SECRET);
  });
}

function isAlive(pid: number) {
  try {
    process.kill(pid, 0);
    return !existsSync('/proc/self') || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

test('servers added in the pane serve subagents, keep their secrets, and end with the app', async ({ launch }) => {
  const app = await launch({
    env: { OPENAI_API_KEY: 'sk-of-a-provider' },
    settings: { mcpServers: { 'by-hand': { command: 'no-such-program-here', env: { TOKEN: 'written-by-hand' } } } },
    script(request) {
      const { first, last, results, tools } = request;
      if (!isMain(request)) {
        if (results.length > 0) return results.join();
        if (first.startsWith('Add')) return call('mcp__docs__get-sum', { a: 20, b: 22 });
        return call(first.startsWith('Look') ? 'mcp__docs__get-env' : 'mcp__tracker__stubborn', {});
      }
      if (last.text === 'What now?') return `Docs are ${tools.includes('mcp__docs__echo') ? 'on' : 'off'}.`;
      if (last.text === 'Save it') return call('mcp__tracker__save', { text: 'the note' });
      if (results.length > 0) return last.name === 'subagent' ? 'All three are back.' : `It says: ${last.text}`;
      const tasks = [
        { goal: 'Add up', tools: ['mcp:docs'] },
        { goal: 'Look around', tools: ['mcp:docs'] },
        { goal: 'Ask the tracker', tools: ['mcp:tracker'] },
      ];
      return call('subagent', { tasks });
    },
  });
  const { page } = app;
  const pane = await openPane(app);
  const row = (name: string) => pane.getByRole('group', { name, exact: true });
  await expect(row('by-hand').getByRole('alert')).toContainText('no-such-program-here was not found');

  await app.button('Add server').click();
  await pane.getByLabel('Name').fill('docs');
  await pane.getByLabel('Command or address').fill(`node "${EVERYTHING}" stdio`);
  await app.button('Add variable').click();
  await pane.getByLabel('Variable', { exact: true }).fill('DOCS_TOKEN');
  await pane.getByLabel('Value').fill(SECRET);
  await app.button('Save').click();
  await expect(row('docs').getByRole('status')).toHaveText('Connected');

  await app.button('Paste JSON').click();
  await pane.getByLabel('JSON from').fill('{ "tracker": ');
  await app.button('Add').click();
  await expect(pane.getByRole('form', { name: 'Paste JSON' }).getByRole('alert')).toContainText('not a JSON object');
  const tracker = { command: 'node', args: [MOODY], cwd: app.home };
  await pane.getByLabel('JSON from').fill(JSON.stringify({ mcpServers: { tracker } }));
  await app.button('Add').click();
  await expect(row('tracker').getByRole('status')).toHaveText('Connected');
  const pids = () =>
    [...readFileSync(join(app.home, 'heard'), 'utf8').matchAll(/started (\d+)/g)].map(([, pid]) => Number(pid));
  await app.button('Test', row('tracker')).click();
  await expect.poll(() => pids().map(isAlive)).toEqual([false, true]);
  await row('tracker').getByText('in the toolset mcp:tracker').click();
  await expect(row('tracker').getByRole('listitem').filter({ hasText: 'save' })).toContainText('writes');
  await row('docs').getByRole('checkbox').check();
  await expect
    .poll(() => app.savedSettings().mcpServers)
    .toMatchObject({
      docs: { env: { DOCS_TOKEN: '${keychain}' }, allowSubagentWrites: true },
    });
  expect(await violationsIn(page, '[role=dialog]')).toEqual([]);

  await page.getByRole('tab', { name: 'Advanced' }).click();
  for (const name of ['web', 'mcp:docs', 'mcp:tracker'])
    await expect(page.getByRole('group', { name: 'Subagent toolsets' }).getByLabel(name)).toBeChecked();
  await page.keyboard.press('Escape');

  await app.send('Pull from both');
  await expect(app.chat).toContainText('All three are back.');
  await expect(app.chat).toContainText('The MCP server "by-hand" did not start');
  const resultOf = (goal: string) => app.server.requests.findLast(({ first }) => first.startsWith(goal))!.results[0]!;
  expect(resultOf('Add up')).toContain('42');
  expect(resultOf('Look around')).toContain('"DOCS_TOKEN": "[hidden]"');
  expect(resultOf('Look around')).not.toMatch(/OPENAI_API_KEY|ELECTRON_RUN_AS_NODE/);

  await app.send('Save it');
  await expect(page.getByRole('region', { name: 'Approval' })).toContainText('the note');
  await app.button('Allow once').click();
  await expect(app.chat).toContainText('It says: saved the note');

  const known = await page.evaluate(`Promise.all(['app.state', 'mcp.list'].map((name) => muster.call(name, {})))`);
  expect(JSON.stringify(known)).toContain('DOCS_TOKEN');
  expect(JSON.stringify(known)).not.toMatch(new RegExp(`${SECRET}|written-by-hand`));

  await openPane(app);
  await app.button('Edit', row('docs')).click();
  await pane.getByLabel('Name').fill('wiki');
  await app.button('Save').click();
  await expect(row('wiki').getByRole('status')).toHaveText('Connected');
  await app.button('Disable', row('wiki')).click();
  await expect(row('wiki').getByRole('status')).toHaveText('Disabled');
  await app.button('Remove', row('by-hand')).click();
  await app.button('Remove', page.getByRole('dialog', { name: 'Remove by-hand?' })).click();
  await expect(page.getByRole('dialog', { name: 'Remove by-hand?' })).toBeHidden();
  expect(Object.keys(app.savedSettings().mcpServers!)).toEqual(['wiki', 'tracker']);
  await app.button('Close').click();
  await app.send('What now?');
  await expect(app.chat).toContainText('Docs are off.');

  const stubborn = [pids()[1]!, Number(resultOf('Ask the tracker'))];
  expect(stubborn.map(isAlive)).toEqual([true, true]);
  await (process.platform === 'win32' ? app.quit() : app.kill());
  await expect.poll(() => stubborn.filter(isAlive)).toEqual([]);
  expect(filesWithSecret(app)).toEqual([]);
});

test('research with no search offers the set-up, and then searches and reads an allowed host', async ({ launch }) => {
  const site = createServer(({ url, headers }, response) => {
    if (url === '/bees') return response.end('Bees shiver.');
    if (headers['x-subscription-token'] !== SECRET) return response.writeHead(401).end();
    return response.end(JSON.stringify({ web: { results: [{ title: 'Winter bees', url: `http://${host}/bees` }] } }));
  }).unref();
  await once(site.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${(site.address() as AddressInfo).port}`;
  const app = await launch({
    script(request) {
      const { last, tools } = request;
      if (isMain(request))
        return last.role === 'tool'
          ? last.text.replaceAll('<', '')
          : call('subagent', { tasks: [{ goal: 'Research', tools: ['web'] }] });
      if (!tools.includes('web_search')) return 'I could not search.';
      if (last.name === 'web_search') return call('web_fetch', { url: last.text.split('\n')[1] });
      return last.name === 'web_fetch' ? last.text : call('web_search', { query: 'bees' });
    },
  });
  await app.send('How do bees keep warm?');
  await expect(app.chat).toContainText('I could not search.');
  await app.button('Set up web search').click();

  const web = app.page.getByRole('region', { name: 'Web', exact: true });
  await web.getByLabel('Gateway').fill(`http://${host}`);
  await web.getByLabel('API key').fill('a-wrong-key');
  await app.button('Test and save').click();
  await expect(web.getByRole('alert')).toContainText('HTTP 401. Check the search key.');
  expect(app.savedSettings().web).toBeUndefined();
  await web.getByLabel('API key').fill(SECRET);
  await app.button('Test and save').click();
  await app.button('Test', web).click();
  await expect(web.getByRole('status')).toHaveText('It works.');

  await web.getByLabel('Private addresses').selectOption('Allow listed hosts');
  await web.getByLabel('Host to allow').fill(`http://${host}/bees`);
  await app.button('Allow').click();
  await expect
    .poll(() => app.savedSettings().web)
    .toEqual({ search: 'brave', searchUrl: `http://${host}`, allowPrivate: [host] });
  await app.button('Close').click();
  await app.send('Try again');
  await expect(app.chat).toContainText('Bees shiver.');

  await openPane(app);
  await app.button('Turn off').click();
  await expect(web.getByLabel('Search service')).toBeVisible();
  await app.quit();
  expect(filesWithSecret(app)).toEqual([]);
  site.close();
});
