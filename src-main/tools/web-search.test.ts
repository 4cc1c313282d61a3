import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { settingsSchema } from '../../src-shared/settings/settings';
import { httpFetch } from '../common/http/fetch';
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
    httpFetch,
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

const braveError = (status: number, code: string, detail: string) => ({
  type: 'ErrorResponse',
  error: { id: 'e1', status, code, detail, meta: { plan: 'Free', rate_limit: 1, quota_limit: 2000 } },
  time: 1,
});
const BRAVE_RESULTS = JSON.stringify({ type: 'search', web: RESULTS });

test("a fan-out keeps to Brave's one search a second, and its time in the queue is not held against it", async () => {
  let last = -Infinity;
  const site = await serve((response) => {
    response.setHeader('x-ratelimit-policy', '1;w=1, 2000;w=2592000');
    if (performance.now() - last < 1000) {
      return response
        .writeHead(429)
        .end(JSON.stringify(braveError(429, 'RATE_LIMITED', 'Request rate limit exceeded for plan')));
    }
    last = performance.now();
    return response.end(BRAVE_RESULTS);
  });
  const web = { search: 'brave', searchUrl: site.url, timeoutSeconds: 4 };
  expect(await Promise.all(Array.from({ length: 6 }, () => search(web, 'key')))).toEqual(Array(6).fill(LISTED));
  // Searches that all left at once would be refused five times in the first second alone.
  expect(site.requests.length).toBeLessThan(10);
});

test('a plan that allows more searches gets them', async () => {
  const site = await serve((response) =>
    response.writeHead(200, { 'x-ratelimit-policy': '1000;w=1, 0;w=2592000' }).end(BRAVE_RESULTS),
  );
  // At one a second, these would outlast the test.
  const all = await Promise.all(
    Array.from({ length: 150 }, () => search({ search: 'brave', searchUrl: site.url }, 'key')),
  );
  expect(new Set(all)).toEqual(new Set([LISTED]));
});

test('a quota that is used up fails the whole queue with one request, and a later search tries afresh', async () => {
  const body = JSON.stringify(braveError(429, 'QUOTA_LIMITED', 'Request quota limit exceeded for plan'));
  const site = await serve((response) =>
    site.requests.length === 1 ? response.writeHead(429).end(body) : response.end(BRAVE_RESULTS),
  );
  const web = { search: 'brave', searchUrl: site.url };
  const outcomes = await Promise.all(Array.from({ length: 20 }, () => search(web, 'key').catch(String)));
  for (const outcome of outcomes) expect(outcome).toMatch(/quota limit exceeded for plan.*will not help/);
  expect(site.requests).toHaveLength(1);
  expect(await search(web, 'key')).toBe(LISTED);
});

test.each([
  [
    'tavily',
    432,
    { detail: { error: "This request exceeds your plan's set usage limit." } },
    /432: This request exceeds your plan's set usage limit\. The plan's searches are used up/,
  ],
  ['tavily', 433, { detail: { error: 'This request exceeds the pay-as-you-go limit.' } }, /pay-as-you-go.*used up/],
  [
    'tavily',
    401,
    { detail: { error: 'Unauthorized: tvly-1 is invalid.' } },
    /Unauthorized: … is invalid\. Check the search key/,
  ],
  [
    'brave',
    422,
    braveError(422, 'SUBSCRIPTION_TOKEN_INVALID', 'The provided subscription token is invalid.'),
    /token is invalid\. Check the search key/,
  ],
  ['brave', 422, braveError(422, 'VALIDATION', 'Unable to validate request parameter(s)'), /shorter or simpler query/],
  ['searxng', 429, 'Too Many Requests', /server\.limiter/],
  [
    'searxng',
    200,
    {
      results: [],
      unresponsive_engines: [
        ['duckduckgo', 'CAPTCHA'],
        ['brave', 'Suspended: too many requests'],
      ],
    },
    /duckduckgo \(CAPTCHA\), brave \(Suspended: too many requests\)/,
  ],
])('gives the true cause at once when %s answers %i (%#)', async (service, status, body, cause) => {
  const site = await serve((response) =>
    response.writeHead(status).end(typeof body === 'string' ? body : JSON.stringify(body)),
  );
  await expect(
    search({ search: service, searchUrl: site.url }, service === 'tavily' ? 'tvly-1' : 'BSA1'),
  ).rejects.toThrow(cause);
  expect(site.requests).toHaveLength(1);
});

test.each([
  [{ results: [], unresponsive_engines: [] }, 'No results. Try other words.'],
  [{ ...RESULTS, unresponsive_engines: [['brave', 'timeout']] }, LISTED],
])('a SearXNG that is not blocked is believed (%#)', async (body, answer) => {
  const site = await serve((response) => response.end(JSON.stringify(body)));
  expect(await search({ searchUrl: site.url })).toBe(answer);
});
