import { expect, test } from 'vitest';
import { gate } from '../../../e2e/model-server/server';
import { call, delegates, harness, isMain, never, runs, textOf, writes } from '../testing/harness';

const usage = { input: 900, output: 100 };
const busy = ({ step }) => ({ ...writes('f', `step ${step}`), usage });
const one = [delegates([{ goal: 'a' }]), 'done'];

test('an HTTP 400, the step limit, a budget and empty text are four distinct reasons', async () => {
  const h = await harness(
    {
      main: [
        delegates([
          { goal: 'http' },
          { goal: 'steps', maxSteps: 3 },
          { goal: 'budget' },
          { goal: 'empty' },
          { goal: 'shy' },
        ]),
        'done',
      ],
      http: [{ status: 400, error: 'unsupported thing' }],
      steps: busy,
      budget: busy,
      empty: [''],
      shy: ({ messages }) => (messages.length > 1 ? 'there' : ''),
    },
    { settings: { delegation: { runBudgetTokens: 4500 } } },
  );
  await h.turn();
  expect(h.all().map(({ reason }) => reason)).toEqual([
    expect.stringContaining('unsupported thing'),
    'It reached its step limit of 3 steps (maxSteps).',
    'It reached its budget of 4,500 tokens (runBudgetTokens).',
    'It gave an empty summary, also when asked again.',
    null,
  ]);
  expect(h.requestsOf('empty')).toHaveLength(2);
  expect(h.requestsOf('steps').map(({ last }) => last.text.includes('sum up now'))).toEqual([false, false, true]);
  expect(h.requestsOf('budget').at(-1).last.text).toContain('sum up now');
  expect(h.run('steps').landing.state).toBe('pending');
});

test.each([
  [{ budgetTokens: 3000 }, 'budgetTokens'],
  [{ budgetUsd: 2.5 }, 'budgetUsd'],
])("the turn's budget holds for the whole tree: %j", async (budget, name) => {
  const h = await harness(
    {
      main: [delegates([{ goal: 'p' }]), delegates([{ goal: 'more' }]), 'done'],
      p: [{ ...delegates([{ goal: 'a' }, { goal: 'b' }]), usage }],
      '*': busy,
    },
    {
      model: { inputPrice: 1000, outputPrice: 1000 },
      settings: { delegation: { ...budget, maxConcurrent: 1, maxDepth: 2 } },
    },
  );
  await h.turn();
  expect(h.server.requests.filter((request) => !isMain(request))).toHaveLength(3);
  expect(h.all().map(({ reason }) => reason)).toEqual(Array(3).fill(expect.stringContaining(name)));
  expect(h.journal.all('warning').at(-1)).toMatchObject({
    runId: null,
    problem: { message: expect.stringContaining(name) },
  });
});

test('a budget in dollars says so when the price is unknown', async () => {
  const h = await harness({ main: one, a: ['ok'] }, { settings: { delegation: { budgetUsd: 1 } } });
  await h.turn();
  expect(h.run('a')).toMatchObject({
    usage: { costUsd: null },
    notes: [expect.stringContaining('price of local/scripted is unknown')],
  });
});

test('a model that always delegates is ended by depth and by the run count, and the user is told', async () => {
  const h = await harness(() => delegates([{ goal: 'again' }]), { settings: { delegation: { maxRunsPerTurn: 2 } } });
  await h.turn();
  expect(h.all().map(({ reason }) => reason)).toEqual(
    Array(2).fill(expect.stringContaining('depth limit of 1 (maxDepth)')),
  );
  expect(h.journal.all('warning').filter(({ runId }) => runId === null)).toMatchObject([
    { problem: { message: expect.stringContaining('maxRunsPerTurn') } },
  ]);
  expect(h.journal.all('main_ended')[0].outcome).toBe('failed');
});

test('a run that repeats one call is told so, and then stopped', async () => {
  const h = await harness({ main: one, a: [call('glob', { pattern: '*' })] });
  await h.turn();
  expect(h.requestsOf('a')[3].last.text).toContain('repeated the same call 3 times');
  expect(h.run('a')).toMatchObject({ state: 'failed', steps: 5, reason: expect.stringContaining('repeated') });
});

test('a silent stream is retried and then times out with its partial text, while a run that queued longer than its limit delivers', async () => {
  const retried = gate();
  const h = await harness(
    {
      main: [
        delegates([
          { goal: 'silent', timeoutSeconds: 6 },
          { goal: 'queued', timeoutSeconds: 5 },
        ]),
        'done',
      ],
      silent: () => (h.requestsOf('silent').length > 1 && retried.open(), { text: 'half a thought', hold: never }),
      queued: ['ok'],
    },
    { provider: { silenceSeconds: 2 }, settings: { delegation: { maxConcurrent: 1 } } },
  );
  await h.turn();
  await retried.promise;
  expect(h.run('silent')).toMatchObject({
    state: 'timed_out',
    summary: 'half a thought',
    reason: expect.stringContaining('6 seconds'),
  });
  expect(h.run('queued').state).toBe('completed');
});

test('against a provider that allows two requests at once, all finish and no tool runs twice', async () => {
  let open = 0;
  const full = gate();
  const items = Array.from({ length: 5 }, (_, index) => `r${index}`);
  const h = await harness((request) => {
    if (isMain(request)) return request.step ? 'done' : delegates([{ goal: '{item}', forEach: items }]);
    if (open === 2) return (full.open(), { status: 429, error: 'slow down', headers: { 'retry-after': '0' } });
    open++;
    void request.closed.then(() => open--);
    return request.step ? 'ok' : { ...runs(`echo once >> ${request.first}`), hold: full.promise };
  });
  await h.turn();
  expect(h.journal.all('retrying').length).toBeGreaterThan(0);
  expect(items.map((item) => h.read(item))).toEqual(Array(5).fill('once\n'));
});

test("waiting out a provider's rate limit does not count against a run's time limit", async () => {
  const answers = [{ status: 429, error: 'wait', headers: { 'retry-after': '5' } }, 'ok'];
  const h = await harness({
    main: [delegates([{ goal: 'a', tools: ['read'], timeoutSeconds: 4.5 }]), 'done'],
    a: () => answers.shift(),
  });
  await h.turn();
  expect(h.run('a').state).toBe('completed');
});

const small = { contextWindow: 8000, model: { contextWindow: 8000 } };

test('seven long summaries fit a small context, the cuts are marked, and the whole text can be read', async () => {
  const long = Array.from({ length: 3000 }, (_, index) => `fact ${index}`).join('\n');
  const readOn = ({ results }) => call('read_file', { path: /output:\w+/.exec(results[0])[0], offset: 1501, limit: 2 });
  const steps = [
    () => delegates([{ goal: '{item}', forEach: 'abcdefg'.split('') }]),
    () => call('subagent_control', { action: 'read', runId: h.run('d').id }),
    readOn,
    () => 'done',
  ];
  const h = await harness(
    { main: (request) => steps.shift()(request), '*': ({ tools }) => (tools.length ? long : 'notes') },
    small,
  );
  await h.turn();
  const [, reports, , page] = h.requestsOf('main');
  expect(reports.results[0].match(/characters cut; subagent_control read/g)).toHaveLength(7);
  expect(page.results[0]).toContain('fact 1500');
  expect(h.run('d').summary).toBe(long);
});

test('a 5 MB tool output is cut to fit, with its start and its end, and the log has all of it', async () => {
  const h = await harness({ main: one, a: [runs('seq 1 750000'), 'ok'] }, small);
  await h.turn();
  expect(h.requestsOf('a')[1].results[0]).toMatch(/^1\n2\n[^]*characters cut[^]*750000/);
  const { outputId } = h.journal.all('tool_ended').find(({ name }) => name === 'terminal');
  expect(h.engine.services.log.output(h.conversation.info().id, outputId).text).toContain('\n375000\n');
});

test.each([
  ['known', small],
  ['larger than the server has', { contextWindow: 8000 }],
])('a long run is compacted and keeps its task, when its context is %s', async (_name, options) => {
  let steps = 0;
  const h = await harness((request) => {
    if (request.system.startsWith('You summarise')) return 'notes so far';
    if (isMain(request)) return request.step ? 'done' : delegates([{ goal: 'the task' }]);
    return ++steps > 14 ? 'ok' : writes(`f${steps}`, 'x'.repeat(3000));
  }, options);
  await h.turn();
  const refusals = h.server.rejected.splice(0);
  expect(refusals.length > 0).toBe(options !== small);
  expect(h.run('the task')).toMatchObject({ state: 'completed', evidence: { toolCalls: 14 } });
  expect(textOf(h.requestsOf('the task').at(-1))).toContain('notes so far');
});

test.each([
  ['is empty', { text: ' ' }],
  ['fails', { text: 'half of the notes', finish: 'content_filter' }],
])('a summary that %s is charged to the run and the turn, and stays out of the history', async (_name, answer) => {
  let steps = 0;
  const h = await harness((request) => {
    if (request.system.startsWith('You summarise')) return { ...answer, usage };
    if (isMain(request)) return request.step ? 'done' : delegates([{ goal: 'a' }]);
    return { ...(++steps > 8 ? { text: 'ok' } : writes(`f${steps}`, 'x'.repeat(3000))), usage };
  }, small);
  await h.turn();
  const paidFor = h.server.requests.filter((request) => !isMain(request)).length;
  expect(paidFor).toBeGreaterThan(steps);
  expect(h.run('a')).toMatchObject({ state: 'completed', usage: { inputTokens: paidFor * usage.input } });
  expect(h.journal.spending.of(h.run('a').turnId).tokens).toBe(paidFor * (usage.input + usage.output));
  expect(textOf(h.requestsOf('a').at(-1))).not.toContain('half of the notes');
});

test('a request that is accepted, and ends before any output, is charged for its input', async () => {
  const h = await harness({ main: [delegates([{ goal: 'a', timeoutSeconds: 4 }]), 'done'], a: [{ hold: never }] });
  await h.turn();
  const { state, usage, turnId } = h.run('a');
  expect([state, usage.outputTokens]).toEqual(['timed_out', 0]);
  expect(usage.inputTokens).toBeGreaterThan(0);
  expect(h.journal.spending.of(turnId).tokens).toBe(usage.inputTokens);
});
