import { expect, test } from 'vitest';
import { gate } from '../../../e2e/model-server/server';
import { call, delegates, goalOf, harness, isMain, runs, writes } from '../testing/harness';

const chain = {
  main: [
    delegates([
      { goal: 'b', after: ['first'] },
      { goal: 'a', id: 'first' },
    ]),
    'done',
  ],
  a: [writes('a', 'from a'), 'summary of a'],
  b: [call('read_file', { path: 'a' }), writes('b', 'from b'), 'ok'],
};

async function reviewed(script) {
  const h = await harness(script, { settings: { mode: 'work-along' } });
  h.setProject('subagentTerminal', true);
  await h.turn();
  return h;
}

test("a task gets its dependency's summary and files while they wait for review, and lands after them", async () => {
  const h = await reviewed(chain);
  expect(h.requestsOf('b')[0].first).toMatch(/^b\n[^]*summary of a/);
  expect(h.requestsOf('b')[1].results[0]).toContain('from a');
  expect(h.run('b').change.files.map(({ path }) => path)).toEqual(['b']);
  await h.land(['b']);
  expect([h.read('b'), h.run('b').landing.note]).toEqual([null, expect.stringContaining('lands after')]);
  await h.land(['a']);
  expect([h.read('a'), h.read('b')]).toEqual(['from a', 'from b']);
});

test('work that built on discarded work is held until the user lands it anyway', async () => {
  const h = await reviewed(chain);
  await h.discard('a');
  await h.land(['b']);
  expect([h.read('b'), h.run('b').landing]).toMatchObject([null, { state: 'pending', held: true }]);
  await h.land(['b'], { anyway: true });
  expect([h.read('a'), h.read('b')]).toEqual([null, 'from b']);
});

test("a later reader can name an earlier run, and sees that run's unlanded files", async () => {
  const later = () => delegates([{ goal: 'r', tools: ['read'], after: [h.run('a').id] }]);
  const h = await reviewed({
    main: [delegates([{ goal: 'a' }]), 'done', later, 'done'],
    a: chain.a,
    r: [chain.b[0], ({ results }) => results[0]],
  });
  await h.turn();
  expect(h.run('r')).toMatchObject({ summary: expect.stringContaining('from a'), landing: { state: 'none' } });
});

test('a task starts when its own dependencies complete, and a failure aborts only what depends on it', async () => {
  const slow = gate();
  const tasks = [
    { goal: 'slow' },
    { goal: 'good', id: 'good' },
    { goal: 'bad', id: 'bad' },
    { goal: 'x', after: ['good'] },
    { goal: 'y', id: 'y', after: ['bad'] },
    { goal: 'z', after: ['y'] },
  ];
  const h = await harness({
    main: [delegates(tasks), 'done'],
    slow: [{ text: 'ok', hold: slow.promise }],
    bad: [{ status: 400, error: 'no' }],
    '*': ['ok'],
  });
  await h.send();
  await h.requested('x');
  slow.open();
  await h.conversation.idle();
  expect(h.all().map(({ state }) => state)).toEqual([
    'completed',
    'completed',
    'failed',
    'completed',
    'aborted',
    'aborted',
  ]);
  expect(h.run('y').reason).toContain(h.run('bad').id);
  expect(h.requestsOf('y')).toEqual([]);

  h.server.script = () => 'ok';
  await h.resume('z', 'y', 'bad');
  expect(h.all().map(({ state }) => state)).toEqual(Array(6).fill('completed'));
});

test('at a cap of 1 and depth 2, two parents with two children each all finish, and workers land in their parent', async () => {
  const parent = [
    ({ first }) => delegates([{ goal: `${first}1` }, { goal: `${first}2` }]),
    runs('ls'),
    ({ results }) => results[0],
  ];
  const h = await harness(
    {
      main: [delegates([{ goal: 'p' }, { goal: 'q' }]), 'done'],
      p: parent,
      q: parent,
      '*': [({ first }) => writes(first, first), 'worker summary'],
    },
    { settings: { mode: 'work-along', delegation: { maxConcurrent: 1, maxDepth: 2 } } },
  );
  h.setProject('subagentTerminal', true);
  await h.turn();
  expect(h.all().map(({ state }) => state)).toEqual(Array(6).fill('completed'));
  expect(h.server.maxOpen).toBe(1);
  expect(h.run('p').summary).toMatch(/p1\s+p2/);
  expect(h.run('p1')).toMatchObject({ parentId: h.run('p').id, landing: { state: 'landed' } });
  expect(h.requestsOf('p1')[0].tools).not.toContain('subagent');
  expect(h.mainText()).not.toContain('worker summary');
  expect(h.read('p1')).toBeNull();
  await expect(h.undo('p1')).rejects.toThrow('landed in the worktree');
  await h.land(['p']);
  expect([h.read('p1'), h.read('p2'), h.read('q1')]).toEqual(['p1', 'p2', null]);
});

test('a parent that answers before its background children waits for their reports, and reaches only its own', async () => {
  const h = await harness(
    {
      main: [delegates([{ goal: 'other' }, { goal: 'p' }]), 'done'],
      p: [
        () => call('subagent_control', { action: 'read', runId: h.run('other').id }),
        delegates([{ goal: 'child' }], { background: true }),
        'early',
        'with the report',
      ],
      child: async () => (await h.requested('p', 2)).closed.then(() => 'child summary'),
      other: ['ok'],
    },
    { settings: { delegation: { maxDepth: 2 } } },
  );
  await h.turn();
  expect(h.requestsOf('p')[1].results[0]).toContain('needs the runId of one of your subagents');
  expect(h.requestsOf('p')[3].last.text).toContain('child summary');
  expect(h.run('p').summary).toBe('with the report');
});

test('the runs of a fan-out share their whole prompt but for the goal', async () => {
  const h = await harness({
    main: [delegates([{ goal: 'Read {item}', context: 'shared rules', forEach: ['a', '$&'] }]), 'done'],
    '*': ['ok'],
  });
  await h.turn();
  const [one, two] = ['Read a', 'Read $&'].map((goal) => h.requestsOf(goal)[0]);
  expect(one.system).toContain('shared rules');
  expect([one.system, one.body.tools]).toEqual([two.system, two.body.tools]);
});

const outputSchema = {
  type: 'object',
  required: ['n'],
  properties: { n: { type: 'integer' } },
  additionalProperties: false,
};

test('structured output gets two chances to be corrected', async () => {
  const h = await harness({
    main: [
      delegates([
        { goal: 'late', outputSchema },
        { goal: 'never', outputSchema },
      ]),
      'done',
    ],
    late: ['three', '{"n": "3"}', 'Here:\n```json\n{ "n": 3 }\n```'],
    never: ['{}'],
  });
  await h.turn();
  expect(h.requestsOf('late')[2].last.text).toContain('/n must be integer');
  expect(h.run('late')).toMatchObject({ state: 'completed', summary: '{"n":3}' });
  expect(h.run('never')).toMatchObject({ state: 'failed', steps: 3, reason: expect.stringContaining('schema') });
});

test('a sealed run reads only its own files, and nothing but valid output gets out, however it ends', async () => {
  const reads = (path) => call('read_file', { path });
  const readBack = (goal) => () => call('subagent_control', { action: 'read', runId: h.run(goal).id });
  const h = await harness(
    {
      main: [
        delegates([
          { goal: '{item}', forEach: ['a', 'b', 'c', 'd'], sealed: true, files: ['{item}.txt'], outputSchema },
        ]),
        readBack('b'),
        readBack('c'),
        'done',
      ],
      a: [reads('a.txt'), reads('b.txt'), 'POISON ```json\n{"n": 1}\n```'],
      b: ['{"n": 1, "POISON": 1}'],
      c: [
        { text: 'POISON', ...reads('POISON') },
        { status: 400, error: 'cannot handle POISON' },
      ],
      d: [call('POISON', {})],
    },
    { files: { 'a.txt': 'POISON a', 'b.txt': 'POISON b' }, settings: { delegation: { maxDepth: 2 } } },
  );
  await h.turn();
  expect(h.requestsOf('a')[0].tools).toEqual(['read_file']);
  expect(h.requestsOf('a')[1].results[0]).toContain('POISON a');
  expect(h.requestsOf('a')[2].results[0]).not.toContain('POISON b');
  expect(h.all().map(({ state }) => state)).toEqual(['completed', 'failed', 'failed', 'failed']);
  expect(h.mainText()).toContain('{"n":1}');
  expect(h.mainText()).not.toContain('POISON');
});

test('of several attempts the verify command drops one, a judge ranks the rest, one lands, and the user can pick another', async () => {
  const texts = ['bug', 'plain', 'best'];
  const idOf = (text) => h.all().find(({ summary }) => summary === `wrote ${text}`).id;
  const h = await harness(
    (request) => {
      if (isMain(request))
        return request.step
          ? 'done'
          : delegates([
              { goal: 'try', id: 't', attempts: 3 },
              { goal: 'next', after: ['t'], tools: ['read'] },
            ]);
      if (goalOf(request) === 'next') return request.step ? request.results[0] : call('read_file', { path: 'f' });
      if (goalOf(request) !== 'try') return JSON.stringify({ ranking: [idOf('best'), idOf('plain')] });
      return request.step ? `wrote ${request.messages[1].calls[0].args.content}` : writes('f', texts.shift());
    },
    { files: { f: 'old' }, settings: { landing: { verifyCommand: '! grep -q bug f' } } },
  );
  await h.turn();
  const judged = h.server.requests.find((request) => goalOf(request).startsWith('Rank'));
  expect(judged.first).toMatch(/\+best/);
  expect(judged.first).not.toContain('+bug');
  expect(h.read('f')).toBe('best');
  expect(h.run('next').summary).toContain('best');
  const landings = () => ['bug', 'plain', 'best'].map((text) => h.journal.run(idOf(text)).landing.state);
  expect(landings()).toEqual(['discarded', 'discarded', 'landed']);
  expect(h.requestsOf('main')).toHaveLength(2);

  await h.finish('landing.land', { runIds: [idOf('plain')] });
  expect([h.read('f'), landings()]).toEqual(['plain', ['discarded', 'landed', 'undone']]);
});
