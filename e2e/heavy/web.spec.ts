import { createServer } from 'node:http';
import type { App } from '../helpers/app.ts';
import { expect, test } from '../helpers/fixtures.ts';
import { filesHolding, openIntegrations } from '../helpers/integrations.ts';
import { listen } from '../helpers/network.ts';
import { ask, call, delegate } from '../helpers/play.ts';
import type { Answer, ModelRequest } from '../model-server/server.ts';

const KEY = 'correct-horse-7';

/** Serves one page, and a search in Brave's format that finds it. */
function startSite() {
  return listen(
    createServer(({ url, headers }, response) => {
      if (url === '/bees') return response.end('Bees shiver.');
      if (headers['x-subscription-token'] !== KEY) return response.writeHead(401).end();
      const results = [{ title: 'Winter bees', url: `http://${headers.host}/bees` }];
      return response.end(JSON.stringify({ web: { results } }));
    }),
  );
}

/** A subagent searches and reads the first result, and the main agent repeats its report. */
function research({ system, last, tools }: ModelRequest): Answer {
  if (system.startsWith('You are the main agent')) {
    return last.role === 'tool' ? last.text.replaceAll('<', '') : delegate({ goal: 'Research', tools: ['web'] });
  }
  if (!tools.includes('web_search')) return 'I could not search.';
  if (last.name === 'web_search') return call('web_fetch', { url: last.text.split('\n')[1] });
  return last.name === 'web_fetch' ? last.text : call('web_search', { query: 'bees' });
}

const webSection = ({ page }: App) => page.getByRole('region', { name: 'Web', exact: true });

async function testAndSave(app: App, host: string, key: string): Promise<void> {
  await webSection(app).getByLabel('Gateway').fill(`http://${host}`);
  await webSection(app).getByLabel('API key').fill(key);
  await app.button('Test and save').click();
}

test('research with no search offers the set-up, which saves only a key that works', async ({ launch }) => {
  using site = await startSite();
  const app = await launch({ script: research });
  const web = webSection(app);
  await app.send('How do bees keep warm?');
  await expect(app.chat).toContainText('I could not search.');
  await app.button('Set up web search').click();

  await testAndSave(app, site.host, 'a-wrong-key');
  await expect(web.getByRole('alert')).toContainText('HTTP 401. Check the search key.');
  expect(app.savedSettings().web).toBeUndefined();
  await testAndSave(app, site.host, KEY);
  await app.button('Test', web).click();
  await expect(web.getByRole('status')).toHaveText('It works.');
});

test('a subagent searches and reads a host that was allowed, and Turn off leaves no key behind', async ({ launch }) => {
  using site = await startSite();
  const { host } = site;
  const app = await launch({ script: research });
  const web = webSection(app);
  await openIntegrations(app);
  await testAndSave(app, host, KEY);
  await expect(app.button('Turn off')).toBeVisible();
  await web.getByLabel('Private addresses').selectOption('Allow listed hosts');
  await web.getByLabel('Host to allow').fill(`http://${host}/bees`);
  await app.button('Allow').click();
  await expect
    .poll(() => app.savedSettings().web)
    .toEqual({ search: 'brave', searchUrl: `http://${host}`, allowPrivate: [host] });
  await app.button('Close').click();
  await ask(app, 'How do bees keep warm?', 'Bees shiver.');

  await openIntegrations(app);
  await app.button('Turn off').click();
  await expect(web.getByLabel('Search service')).toBeVisible();
  await app.quit();
  expect(filesHolding(app, KEY)).toEqual([]);
});
