import { expect, test } from 'vitest';
import { serve } from '../testing/web-server';
import { argumentsFor, promptsOf } from './prompts';
import { contentOfResult } from './results';
import { bench } from './testing/bench';
import { EVERYTHING } from './testing/programs';

test("lists and reads the reference server's resources, without asking", async () => {
  const b = bench({ e: EVERYTHING });
  await b.ready();
  expect(b.toolNames('reader')).toEqual(expect.arrayContaining(['mcp__e__list_resources', 'mcp__e__read_resource']));
  expect(await b.text('e__list_resources')).toContain('Template: demo://resource/dynamic/text/{resourceId}');
  const [uri, ...others] = (await b.text('e__list_resources', { query: 'ARCHITECTURE' }))
    .split('\n')
    .map((line) => line.split(' | ')[0]);
  expect([uri, others]).toEqual(['demo://resource/static/document/architecture.md', []]);
  expect(await b.text('e__read_resource', { uri })).toContain('# Everything Server');
  expect(await b.text('e__read_resource', { uri: 'demo://resource/dynamic/blob/3' })).toContain('Resource 3');
  expect(await b.call('e__read_resource', { uri: 'demo://none' })).toMatchObject({ isError: true });
  expect((await b.text('e__get-structured-content', { location: 'Chicago' })).match(/temperature/g)).toHaveLength(1);
  expect([b.approvals, b.info('e').state]).toEqual([[], 'connected']);
});

test("an entry's lists of tools hold, and a new choice takes effect without a restart", async () => {
  const b = bench({
    e: { ...EVERYTHING, includeTools: ['echo', 'get-sum', 'ecko'], disabledTools: ['get-sum'], mine: 1 },
  });
  await b.ready();
  expect([b.toolNames(), b.info('e').unknownTools]).toEqual([['mcp__e__echo'], ['ecko']]);
  b.choices.chooseTools({ key: 'e' }, ['get-sum', 'read_resource']);
  expect([b.toolNames(), b.info('e').state]).toEqual([['mcp__e__get-sum', 'mcp__e__read_resource'], 'connected']);
  b.choices.chooseTools({ key: 'e' }, []);
  expect(b.toolNames()).toEqual([]);
  b.choices.chooseTools({ key: 'e' }, null);
  expect(JSON.parse(b.file()).mcpServers.e).toEqual({ ...EVERYTHING, mine: 1 });
  b.settings.set(['mcpServers', 'e', 'tools'], ['*']);
  expect(b.toolNames()).toHaveLength(b.info('e').tools.length);
});

test('a server with odd tools and half-made features keeps all that works', async () => {
  const site = await serve((response, { method }) => {
    if (method !== 'POST') return response.writeHead(405).end();
    const { id, method: asked, params } = JSON.parse(site.requests.at(-1).body);
    if (id === undefined) return response.writeHead(202).end();
    const search = {
      name: 'search',
      inputSchema: { type: 'object', properties: { $filter: { type: 'string' } }, required: ['$filter'] },
      outputSchema: { type: 'object', properties: { at: { items: [{ type: 'number' }] } }, required: ['at'] },
    };
    const odd = [{ name: 'bare', inputSchema: { type: 'array' } }, { name: 'read_resource', description: null }, 7];
    const result = {
      initialize: {
        protocolVersion: params?.protocolVersion,
        capabilities: { tools: {}, prompts: {}, resources: {} },
        serverInfo: { name: 'a', version: '1' },
      },
      'tools/list': params?.cursor ? { tools: odd } : { tools: [search], nextCursor: 'more' },
      'tools/call': { content: [{ type: 'text', text: 'Found.' }], structuredContent: params?.arguments },
      'resources/list': { resources: Array.from({ length: 150 }, (_, n) => ({ uri: `row://${n}`, name: 'A row' })) },
    }[asked];
    const answer = result ? { result } : { error: { code: -32_601, message: 'Method not found' } };
    response
      .writeHead(200, { 'content-type': 'application/json' })
      .end(JSON.stringify({ jsonrpc: '2.0', id, ...answer }));
  });
  const b = bench({ r: { url: site.url } });
  await b.ready();
  expect(b.info('r').problem).toBeNull();
  expect(b.info('r').tools.map(({ name }) => name)).toEqual([
    'search',
    'bare',
    'read_resource',
    'list_resources',
    'mcp_read_resource',
  ]);
  expect(b.mcp.tools('main')[0].parameters).toMatchObject({ properties: { _filter: {} }, required: ['_filter'] });
  expect(await b.call('r__search', { _filter: 'new' })).toEqual({
    text: 'Found.\n\n{"$filter":"new"}',
    isError: false,
  });
  expect(await b.text('r__list_resources')).toMatch(/row:\/\/99 \| A row\n\[50 more\./);
});

test.each([
  ['{\n  "b": 2,\n  "a": 1\n}', { a: 1, b: 2 }],
  ['Done.', { result: 'Done.' }],
])('a structured result is not repeated after the text %j', (text, structuredContent) => {
  expect(contentOfResult({ content: [{ type: 'text', text }], structuredContent }).text).toBe(text);
});

test.each([
  ['Paris', { city: 'Paris' }],
  ['"New York" don\'t go,\n  "it" rains', { city: 'New York', note: 'don\'t go,\n  "it" rains' }],
  ['note=“a b” Oslo', { city: 'Oslo', note: 'a b' }],
  ['Rome x=1', { city: 'Rome', note: 'x=1' }],
])("a prompt's arguments are read from %j", (typed, args) => {
  const [prompt] = promptsOf('s', [{ name: 'p', arguments: [{ name: 'city', required: true }, { name: 'note' }] }]);
  expect(argumentsFor(prompt, typed)).toEqual({ args, rest: '' });
});
