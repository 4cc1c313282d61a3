import { expect, test } from 'vitest';
import { serve } from '../../models/testing/serve';
import { EVERYTHING } from '../../tools/mcp/testing/programs';
import { call, delegates, harness } from '../testing/harness';

const many = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const trade = (n) => (n === 137 ? 'Tunes PostgreSQL queries and indexes.' : 'Knows one trade very well. '.repeat(8));
const files = Object.fromEntries([
  ...many(300, (n) => [
    `.claude/agents/helper-${n}.md`,
    `---\nname: helper-${n}\ndescription: ${trade(n)}\n---\nHelp.\n`,
  ]),
  ...many(300, (n) => [
    `.agents/skills/craft-${n}/SKILL.md`,
    `---\nname: craft-${n}\ndescription: ${trade(n)}\n---\nSTEP-${n}\n`,
  ]),
]);

/** An MCP server with 300 tools, each of which answers with its own name. */
async function crowdedServer() {
  const tools = many(300, (n) => ({
    name: `act_${n}`,
    description: trade(n),
    inputSchema: { type: 'object', properties: { limit: { type: 'integer' } } },
    annotations: { readOnlyHint: true },
  }));
  const origin = await serve(async (request, response) => {
    if (request.method !== 'POST') return response.writeHead(405).end();
    const { id, method, params } = JSON.parse(Buffer.concat(await request.toArray()).toString());
    if (id === undefined) return response.writeHead(202).end();
    const result = {
      initialize: {
        protocolVersion: '2025-06-18',
        capabilities: { tools: {} },
        serverInfo: { name: 'big', version: '1' },
        instructions: 'MIND-THE-QUOTA '.repeat(100),
      },
      'tools/list': { tools },
      'tools/call': { content: [{ type: 'text', text: `${params?.name} ${JSON.stringify(params?.arguments)}` }] },
    }[method];
    const body = result ? { result } : { error: { code: -32601, message: 'Method not found' } };
    response
      .writeHead(200, { 'content-type': 'application/json' })
      .end(JSON.stringify({ jsonrpc: '2.0', id, ...body }));
  });
  return { mcpServers: { big: { url: `${origin}/mcp` } }, web: { searchUrl: origin } };
}

const served = ({ tools }) => tools.filter((name) => name.startsWith('mcp__'));

const crowded = async (script) => harness(script, { files, settings: await crowdedServer() });

test('with hundreds of agents, skills and tools the first request is under 16 KB', async () => {
  const h = await crowded({ main: ['done'] });
  await h.turn();
  const [first] = h.requestsOf('main');
  expect(first.bytes).toBeLessThan(16_000);
  expect(first.system).toMatch(/There are 310.*implementer.*There are 300.*mcp:big \(300 tools\)/s);
});

test('among hundreds, lookup finds an agent, a skill and a tool, and the tool and the skill can then be used', async () => {
  const h = await crowded({
    main: [
      call('lookup', { query: 'tuning a postgres query' }),
      {
        calls: [
          { name: 'mcp__big__act_137', args: { limit: '2' } },
          { name: 'skill', args: { name: 'craft-137' } },
        ],
      },
      'done',
    ],
  });
  await h.turn();
  const [first, second, third] = h.requestsOf('main');
  expect(second.results[0]).toMatch(
    /^agent helper-137: .*^skill craft-137: .*^tool mcp__big__act_137: .*MIND-THE-QUOTA/ms,
  );
  expect([first, second].map(served)).toEqual([[], ['mcp__big__act_137']]);
  expect(third.results).toEqual([expect.stringContaining('act_137 {"limit":2}'), expect.stringContaining('STEP-137')]);
});

test('an agent that the short list leaves out can be started, and can call a tool that it was not sent', async () => {
  const h = await crowded({
    main: [delegates([{ goal: 'a', agent: 'helper-137' }]), 'done'],
    a: [call('mcp__big__act_5', {}), ({ results }) => results[0]],
  });
  await h.turn();
  expect(h.requestsOf('a').map(served)).toEqual([[], ['mcp__big__act_5']]);
  expect(h.run('a').summary).toContain('act_5');
});

test('however many tools are looked up, a request holds fewer than providers take, and a small context keeps its room', async () => {
  const lookups = { calls: many(150, (n) => ({ name: 'lookup', args: { query: `mcp__big__act_${n}` } })) };
  const settings = await crowdedServer();
  const h = await harness({ main: [lookups, 'done'] }, { settings, model: { contextWindow: 1_000_000 } });
  await h.turn();
  expect(served(h.server.requests[1])).toHaveLength(40);

  const small = await harness(
    { main: ['done'] },
    { files, settings, contextWindow: 8192, model: { contextWindow: 8192 } },
  );
  await small.turn();
  expect(small.journal.all('main_ended')).toMatchObject([{ outcome: 'answered' }]);
});

test('a tool that a run was not given can be neither found nor called', async () => {
  const h = await harness(
    {
      main: [delegates([{ goal: 'a', tools: ['read'] }]), 'done'],
      a: [
        {
          calls: [
            { name: 'lookup', args: { query: 'act', kind: 'tool' } },
            { name: 'mcp__big__act_5', args: {} },
          ],
        },
        'ok',
      ],
    },
    { files, settings: await crowdedServer() },
  );
  await h.turn();
  expect(h.requestsOf('a')[1].results).toEqual([
    expect.stringContaining('Nothing matches'),
    expect.stringContaining('not one of your tools'),
  ]);
});

test('short lists are sent whole, with nothing to look up', async () => {
  const few = Object.fromEntries(Object.entries(files).filter(([path]) => /-13\d\b/.test(path)));
  const h = await harness({ main: ['done'] }, { files: few, settings: { mcpServers: { e: EVERYTHING } } });
  await h.turn();
  const [{ system, tools }] = h.server.requests;
  expect(system).toMatch(/- helper-137: Tunes.*- craft-137: Tunes/s);
  expect(tools).toContain('mcp__e__echo');
  expect(tools).not.toContain('lookup');
});

test('a council is chosen from those of hundreds of agents that bear on the question', async () => {
  const agents = ['helper-137', 'analyst', 'reviewer'];
  const h = await harness(({ system }) => (system.includes('JSON Schema') ? JSON.stringify({ agents }) : 'A view.'), {
    files,
  });
  await h.turn('Why are our PostgreSQL queries slow?', { strategy: 'council' });
  expect(h.server.requests[0].bytes).toBeLessThan(16_000);
  expect(h.all().map(({ agent }) => agent.name)).toEqual(expect.arrayContaining(agents));
});

test('a keyword that is also a name finds the others too', async () => {
  const h = await harness({ main: [call('lookup', { query: 'writer', kind: 'agent' }), 'done'] }, { files });
  await h.turn();
  expect(h.server.requests[1].results[0]).toMatch(/^agent writer: .*\nagent test-writer: /);
});

test('an agent whose file lists the agents that it starts is shown only those', async () => {
  const boss = '---\nname: boss\ndescription: Leads.\ntools: [agent]\nagents: [Scout]\n---\nLead.\n';
  const h = await harness(
    { main: [delegates([{ goal: 'a', agent: 'boss' }]), 'done'], a: ['ok'] },
    { files: { '.github/agents/boss.agent.md': boss }, settings: { delegation: { maxDepth: 2 } } },
  );
  await h.turn();
  const [{ system }] = h.requestsOf('a');
  expect(system).toContain('- scout: ');
  expect(system).not.toContain('- reviewer: ');
});
