import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { settingsSchema } from '../../src-shared/settings';
import { serve } from './testing/web-server';
import { workbench } from './testing/workbench';
import { webTools } from './web';
import { chooseService } from './web/search-services';

beforeEach(() => {
  for (const name of ['BRAVE_API_KEY', 'BRAVE_SEARCH_API_KEY', 'TAVILY_API_KEY']) vi.stubEnv(name, undefined);
});
afterEach(() => vi.unstubAllEnvs());

const toolsFor = (web: object, key: string | null = null) =>
  webTools(
    () => settingsSchema.parse({ web }),
    () => key,
    fetch,
  )();
const search = (web: object, key: string | null = null) =>
  workbench({}, toolsFor(web, key)).text('web_search', { query: 'a&b=c é' });
const RESULTS = { results: [{ title: 'Bees', url: 'https://example.com/bees', content: 'Warm & dry' }] };
const LISTED = '1. Bees\nhttps://example.com/bees\nWarm & dry';

test('web_search is offered only when a service is set up', () => {
  const names = (web: object, key: string | null) => toolsFor(web, key).map(({ name }) => name);
  expect(names({}, null)).toEqual(['web_fetch']);
  expect(names({ search: 'off' }, 'key')).toEqual(['web_fetch']);
  expect(names({}, 'key')).toEqual(['web_fetch', 'web_search']);
});

test('a saved key goes only to its own service, and comes before the environment', () => {
  const chosen = (web: object, key: string | null) => chooseService(settingsSchema.parse({ web }).web, key)?.name;
  expect(chosen({ search: 'brave' }, 'tvly-1')).toBeUndefined();
  expect(chosen({ search: 'tavily' }, 'BSA1')).toBeUndefined();
  vi.stubEnv('BRAVE_API_KEY', 'BSA2');
  expect([chosen({}, 'tvly-1'), chosen({}, null)]).toEqual(['Tavily', 'Brave Search']);
});

test('searches Brave', async () => {
  const results = [{ title: 'Bees', url: 'https://example.com/bees', description: '<strong>Warm</strong> &amp; dry' }];
  const site = await serve((response) => response.end(JSON.stringify({ web: { results } })));
  expect(await search({ search: 'brave', searchUrl: site.url }, 'BSA\n1')).toBe(LISTED);
  const { url, headers } = site.requests[0]!;
  expect([url.pathname, url.searchParams.get('q')]).toEqual(['/res/v1/web/search', 'a&b=c é']);
  expect(headers['x-subscription-token']).toBe('BSA1');
});

test('searches Tavily with a key from the environment', async () => {
  vi.stubEnv('TAVILY_API_KEY', 'tvly-2');
  const site = await serve((response) => response.end(JSON.stringify(RESULTS)));
  expect(await search({ search: 'tavily', searchUrl: site.url })).toBe(LISTED);
  expect(site.requests[0]!.headers.authorization).toBe('Bearer tvly-2');
  expect(JSON.parse(site.requests[0]!.body).query).toBe('a&b=c é');
});

test('searches SearXNG, and tries again after a rate limit', async () => {
  const site = await serve((response) =>
    site.requests.length === 1
      ? response.writeHead(429, { 'retry-after': '0' }).end()
      : response.end(JSON.stringify(RESULTS)),
  );
  expect(await search({ searchUrl: `${site.url}/searx/` })).toBe(LISTED);
  const { pathname, searchParams } = site.requests[1]!.url;
  expect([pathname, searchParams.get('format')]).toEqual(['/searx/search', 'json']);
});

test.each([
  ['brave', 401, 'Check the search key'],
  ['searxng', 403, 'search.formats'],
  ['brave', 429, 'rate limit'],
  ['brave', 302, 'web.searchUrl'],
  ['brave', 200, 'did not answer with search results'],
])('names the cure when %s answers %i', async (service, status, cure) => {
  const site = await serve((response) =>
    response.writeHead(status, { location: '/next', 'retry-after': '60' }).end('<p>'),
  );
  await expect(search({ search: service, searchUrl: site.url }, 'key')).rejects.toThrow(cure);
  expect(site.requests).toHaveLength(1);
});
