import { mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'vite';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { settingsSchema } from '../../../src-shared/settings/settings';
import { createModels } from '../create-models';
import type { StepRequest } from '../models';
import { answered, requestWith, user } from '../testing/harness';
import { writeTinyModel } from './testing/tiny-model';

const folder = mkdtempSync(join(tmpdir(), 'muster-built-in-'));
const path = join(folder, 'tiny.gguf');

beforeAll(async () => {
  symlinkSync(join(import.meta.dirname, '../../../node_modules'), join(folder, 'node_modules'), 'junction');
  const ssr = join(import.meta.dirname, 'worker/main.ts');
  const rolldownOptions = { output: { entryFileNames: 'worker.mjs' } };
  await build({
    configFile: false,
    logLevel: 'silent',
    build: { ssr, outDir: folder, emptyOutDir: false, rolldownOptions },
  });
});
afterAll(() => rmSync(folder, { recursive: true }));

function setUp(builtin: object = {}, modelProcess = join(folder, 'worker.mjs')) {
  const settings = settingsSchema.parse({
    builtin: { files: [path], threads: 1, gpu: false, sequences: 1, ...builtin },
  });
  const models = createModels({
    home: folder,
    settings: () => settings,
    keys: { get: () => null },
    env: {},
    modelProcess,
  });
  onTestFinished(() => models.builtIn[Symbol.asyncDispose]());
  const step = (request: Partial<StepRequest> = {}) => models.step(requestWith({ model: 'builtin/tiny', ...request }));
  return { models, step };
}

test('it streams a reply, counts its tokens, and refuses a conversation that does not fit', async () => {
  writeTinyModel(path, ['Good', ' morning', '!']);
  const { models, step } = setUp({ contextWindow: 2048 });
  const deltas: string[] = [];
  const { reply, problem } = await step({ tools: [], onDelta: (_kind, text) => deltas.push(text) });
  expect(problem).toBeNull();
  expect(reply).toMatchObject({ text: 'Good morning!', stop: 'end', usage: { outputTokens: 4, costUsd: 0 } });
  expect(deltas.length).toBeGreaterThan(1);
  expect(deltas.join('')).toBe(reply.text);

  // This model takes a token for each letter. What it has read before still counts.
  const longer = await step({ tools: [], history: [user(`Hello${'x'.repeat(700)}`)] });
  expect(longer.reply.usage.inputTokens).toBe(reply.usage.inputTokens + 700);

  const tooLong = await step({ history: [user('x'.repeat(3000))] });
  expect(tooLong).toMatchObject({ overflow: true, problem: { message: expect.stringContaining('holds 2048') } });
  expect(models.describe('builtin/tiny')).toMatchObject({ contextWindow: 2048, price: { input: 0, output: 0 } });
  expect(models.resolve(['tiny'], 'other/model')).toEqual({ model: 'builtin/tiny', note: null });
});

describe("a call's arguments", () => {
  const wanted = { query: 'cats', limit: 3 };
  const [text, integer] = [{ type: 'string' }, { type: 'integer' }];

  /** Has a model that wants to send `wanted` call a tool with this schema, and checks that the call is replayed. */
  async function argsFor(parameters: object) {
    writeTinyModel(path, [
      '<tool_call>',
      '\n{"name": "',
      'lookup',
      '", "arguments": ',
      JSON.stringify(wanted),
      '</tool_call>',
    ]);
    const { step } = setUp();
    const tools = [{ name: 'lookup', description: 'Looks up.', parameters: { type: 'object', ...parameters } }];
    const { reply, problem } = await step({ tools });
    expect(problem).toBeNull();
    expect(reply.toolCalls).toMatchObject([{ name: 'lookup' }]);
    const next = await step({ tools, history: [user('Hello'), ...answered(reply, 'x'.repeat(100))] });
    expect(next.reply.usage.inputTokens).toBeGreaterThan(reply.usage.inputTokens + 100);
    return reply.toolCalls[0].args;
  }

  test('may leave out optional fields', async () => {
    const properties = { a: text, query: text, b: text, limit: integer };
    expect(await argsFor({ properties, required: ['query'] })).toEqual(wanted);
  });

  test('may give optional fields in any order', async () => {
    expect(await argsFor({ properties: { limit: integer, query: text } })).toEqual(wanted);
  });

  test('are held to the types of the schema', async () => {
    expect(await argsFor({ properties: { query: text, limit: text }, required: ['query', 'limit'] })).toEqual({
      query: expect.any(String),
      limit: expect.any(String),
    });
  });

  test('are empty for a tool with no parameters', async () => {
    expect(await argsFor({ properties: {} })).toEqual({});
  });

  test('follow references, choices and constants', async () => {
    const task = { type: 'object', properties: { kind: { enum: ['say "é\\'] }, note: text }, required: ['kind'] };
    const properties = {
      tasks: { type: 'array', minItems: 1, items: { $ref: '#/$defs/task' } },
      flag: { anyOf: [{ const: true }] },
    };
    expect(await argsFor({ properties, required: ['tasks', 'flag'], $defs: { task } })).toEqual({
      tasks: [{ kind: 'say "é\\' }],
      flag: true,
    });
  });
});

test('requests queue for a sequence with the urgent first, and an abort frees it and keeps what was said', async () => {
  writeTinyModel(path, ['tick', ' tock', '. '], { endless: true });
  const { step } = setUp();
  const order: string[] = [];
  function start(name: string, urgent = false) {
    const stop = new AbortController();
    const spoke = Promise.withResolvers<void>();
    const onDelta = () => {
      if (order.at(-1) !== name) order.push(name);
      spoke.resolve();
    };
    return { stop, spoke: spoke.promise, result: step({ urgent, signal: stop.signal, onDelta }) };
  }
  const first = start('first');
  await first.spoke;
  const [leaving, second, urgent] = [start('leaving'), start('second'), start('urgent', true)];
  // Its refusal takes no sequence, and shows that the process has seen those before it.
  await step({ history: [user('x'.repeat(40_000))] });
  leaving.stop.abort();
  expect((await leaving.result).reply).toMatchObject({ stop: 'aborted', text: '' });

  for (const { spoke, stop, result } of [first, urgent, second]) {
    await spoke;
    stop.abort();
    const { reply } = await result;
    expect(reply).toMatchObject({ stop: 'aborted', text: expect.stringMatching(/^tick/) });
    expect(reply.usage.inputTokens).toBeGreaterThan(0);
  }
  expect(order).toEqual(['first', 'urgent', 'second']);
});

test('two sequences answer at once, and a reply ends at the end of the context', async () => {
  writeTinyModel(path, ['tick', ' tock', '. '], { endless: true });
  const { step } = setUp({ sequences: 2, contextWindow: 512 });
  const order: number[] = [];
  const results = await Promise.all([0, 1].map((index) => step({ tools: [], onDelta: () => order.push(index) })));
  expect(results.map(({ reply }) => reply.stop)).toEqual(['length', 'length']);
  expect(order.indexOf(1)).toBeLessThan(order.lastIndexOf(0));
});

test("a context of more than a gibibyte does not meet the limit of Electron's allocator", async () => {
  // Each token takes 2 KiB in each sequence.
  writeTinyModel(path, ['Roomy'], { headSize: 512 });
  const { reply, problem } = await setUp({ contextWindow: 65_536, sequences: 9 }).step();
  expect([reply.text, problem]).toEqual(['Roomy', null]);
});

test('a file that is missing, is no model or is damaged is named, and a good one then works', async () => {
  const { step } = setUp();
  const failure = async (request = {}) => (await step(request)).problem?.message;
  expect(await failure({ model: 'builtin/other' })).toContain('no model "other" on this computer');
  rmSync(path, { force: true });
  expect(await failure()).toContain('cannot be read');
  writeFileSync(path, '<html>');
  expect(await failure()).toContain('is not a GGUF model');
  writeTinyModel(path, ['Fine']);
  const whole = readFileSync(path);
  writeFileSync(path, whole.subarray(0, whole.length / 2));
  expect(await failure()).toContain('could not be loaded');
  writeFileSync(path, whole);
  expect((await step()).reply.text).toBe('Fine');
});

test('without its binary, the runtime says so', async () => {
  const { models, step } = setUp({}, join(tmpdir(), 'muster-elsewhere', 'worker.mjs'));
  expect(models.builtIn.status().unavailable).toContain('no built-in runtime');
  expect((await step()).problem).toEqual({ message: models.builtIn.status().unavailable, fix: 'models' });
});

test.each([
  ['{"name":"glob","arguments":{"pattern":"*"}}', [{ name: 'glob', args: { pattern: '*' } }]],
  ['{"name":"Ada","arguments":{}}', []],
  ['Say {"name":"glob","arguments":{}}', []],
])('the unmarked reply %s makes the calls %j', async (said, toolCalls) => {
  writeTinyModel(path, [said]);
  const { reply } = await setUp({ contextWindow: 2048 }).step();
  expect(reply).toMatchObject({ text: toolCalls.length > 0 ? '' : said, toolCalls });
});

test.each(['subagent', 'subagent_control'])(
  '%s can be called, although one name begins with the other',
  async (name) => {
    writeTinyModel(path, ['<tool_call>', '\n{"name": "', name, '",']);
    const parameters = { type: 'object', properties: {} };
    const tools = ['subagent', 'subagent_control'].map((each) => ({ name: each, description: '', parameters }));
    const { reply, problem } = await setUp({ contextWindow: 4096 }).step({ tools });
    expect(problem).toBeNull();
    expect(reply.toolCalls[0]).toMatchObject({ name, args: {} });
  },
);

test("what a template writes ahead of the system prompt reaches the model, though its calls take another's format", async () => {
  const read = [];
  for (const preamble of ['', 'Mode:plain.']) {
    writeTinyModel(path, ['Hello'], { preamble });
    read.push((await setUp({ contextWindow: 2048 }).step()).reply.usage.inputTokens);
  }
  expect(read[1]).toBe(read[0] + 'Mode:plain.'.length);
});
