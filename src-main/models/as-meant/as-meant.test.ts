import fc from 'fast-check';
import { expect, test } from 'vitest';
import { answered, setUp, user } from '../testing/harness';
import { argumentsAsMeant } from './arguments';
import { splitThinking, thinkingRouter } from './thinking';

const text = { type: 'string' };
const tools = [
  { name: 'glob', description: '', parameters: { type: 'object', properties: {} } },
  {
    name: 'write_file',
    description: '',
    parameters: {
      type: 'object',
      properties: { path: text, content: text, mode: { type: 'integer' } },
      required: ['path', 'content'],
    },
  },
];
const written = { name: 'write_file', args: { path: 'a.json', content: '{"n": 1}\n  <b>', mode: 7 } };
const json = JSON.stringify(written.args);

test.each([
  ['<think>\nHm.\n</think>\n\nAll tidy.', 'Hm.', 'All tidy.'],
  ['\n<thought>Hm.</thought>All tidy.', 'Hm.', 'All tidy.'],
  ['[THINK]Hm.[/THINK]All tidy.', 'Hm.', 'All tidy.'],
  ['Hm.\n</think>\n\nAll tidy.', 'Hm.', 'All tidy.'],
  ['Hm.</think>All tidy.', 'Hm.', 'All tidy.'],
  ['<|channel>thought\nHm.<channel|>All tidy.', 'Hm.', 'All tidy.'],
  ['The closing tag is </think>', '', 'The closing tag is </think>'],
  ['<think>Hm, and it was cut', 'Hm, and it was cut', ''],
  ['Strip <think> and </think>\nfrom it.', '', 'Strip <think> and </think>\nfrom it.'],
  ['It ends so:\n```\n</think>\n```', '', 'It ends so:\n```\n</think>\n```'],
  ['The tag `</think>` ends it.', '', 'The tag `</think>` ends it.'],
])('the reply %j is the reasoning %j and the answer %j', async (reply, thinking, answer) => {
  const { step } = await setUp(() => reply);
  expect((await step()).reply).toMatchObject({ thinking, text: answer });
});

test('reasoning in tags streams as reasoning, wherever the chunks are cut', () => {
  const replies = fc.constantFrom(' <think>a < b</think> Yes <think>', '<thinking>x</thinking>y', '<b>No</b> tags');
  fc.assert(
    fc.property(replies, fc.integer({ min: 1, max: 12 }), (reply, size) => {
      const shown = { text: '', thinking: '' };
      const route = thinkingRouter((kind, piece) => (shown[kind] += piece));
      for (let at = 0; at < reply.length; at += size) route('text', reply.slice(at, at + size));
      expect({ ...shown, text: shown.text.trim() }).toEqual(splitThinking(reply));
    }),
    { seed: 1 },
  );
});

test.each([
  [
    'Qwen',
    '<tool_call>\n<function=write_file>\n<parameter=path>\na.json\n</parameter>\n<parameter=content>\n{"n": 1}\n  <b>\n</parameter>\n<parameter=mode>\n7\n</parameter>\n</function>\n</tool_call>',
  ],
  ['Hermes', `<tool_call>\n{"name": "write_file", "arguments": ${json}}\n</tool_call>`],
  ['Hermes with no closing tag', `<tool_call>{"name": "write_file", "arguments": ${JSON.stringify(json)}}`],
  [
    'GLM',
    '<tool_call>write_file\n<arg_key>path</arg_key>\n<arg_value>a.json</arg_value><arg_key>content</arg_key><arg_value>{"n": 1}\n  <b></arg_value><arg_key>mode</arg_key><arg_value>7</arg_value></tool_call>',
  ],
  [
    'MiniMax',
    '<minimax:tool_call>\n<invoke name="write_file">\n<parameter name="path">a.json</parameter>\n<parameter name="content">{"n": 1}\n  <b></parameter>\n<parameter name="mode">7</parameter>\n</invoke>\n</minimax:tool_call>',
  ],
  [
    'DeepSeek',
    '<｜DSML｜tool_calls>\n<｜DSML｜invoke name="write_file">\n<｜DSML｜parameter name="path" string="true">a.json</｜DSML｜parameter>\n<｜DSML｜parameter name="content" string="true">{"n": 1}\n  <b></｜DSML｜parameter>\n<｜DSML｜parameter name="mode" string="false">7</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜tool_calls>',
  ],
  ['Mistral', `[TOOL_CALLS]write_file[ARGS]${json}`],
  ['older Mistral', `[TOOL_CALLS] [{"name": "write_file", "arguments": ${json}}]`],
  ['Llama', `<|python_tag|>{"name": "write_file", "parameters": ${json}}`],
  ["Llama's tags", `<function=write_file>${json}</function><|eom_id|>`],
  [
    'Kimi',
    `<|tool_calls_section_begin|> <|tool_call_begin|> functions.write_file:0 <|tool_call_argument_begin|> ${json} <|tool_call_end|> <|tool_calls_section_end|>`,
  ],
  [
    'DeepSeek V3',
    `<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>write_file\n\`\`\`json\n${json}\n\`\`\`<｜tool▁call▁end｜><｜tool▁calls▁end｜>`,
  ],
  [
    'DeepSeek V3.1',
    `<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>write_file<｜tool▁sep｜>${json}<｜tool▁call▁end｜><｜tool▁calls▁end｜><｜end▁of▁sentence｜>`,
  ],
  ['Gemma', '<|tool_call>call:write_file{content:<|"|>{"n": 1}\n  <b><|"|>,mode:7,path:<|"|>a.json<|"|>}<tool_call|>'],
  [
    'gpt-oss',
    `<|start|>assistant<|channel|>commentary to=functions.write_file <|constrain|>json<|message|>${json}<|call|>`,
  ],
])('a call in the text format of %s is a call, and replays as one', async (_name, markup) => {
  const { server, step } = await setUp(() => `<think>Hm.</think>Writing it.\n${markup}`);
  const { reply } = await step({ tools });
  expect(reply).toMatchObject({ text: 'Writing it.', toolCalls: [written] });
  await step({ tools, history: [user('Go'), ...answered(reply)] });
  expect(server.requests[1].messages[1]).toMatchObject({ text: 'Writing it.', calls: [written] });
});

const GLOB = '<tool_call>\n{"name": "glob", "arguments": {}}\n</tool_call>';

test.each([
  [GLOB, 1],
  [`${GLOB}\n${GLOB}`, 2],
  ['{"name": "glob", "arguments": {}}', 1],
  ['{"name": "glob", "arguments": {}}\n{\n  "name": "glob",\n  "arguments": {}\n}', 2],
  ['[TOOL_CALLS]glob[ARGS]{}[TOOL_CALLS]glob[ARGS]{}', 2],
  ['Mistral writes [TOOL_CALLS]glob[ARGS]{} for that.', 0],
  ['The tag <function=glob> opens it.', 0],
  ['{"name": "Ada", "age": 36}', 0],
  ['{"name": "glob"}', 0],
  ['{"name": "Ada", "arguments": {}}', 0],
  ['A call looks like {"name": "glob", "arguments": {}}.', 0],
  [`Qwen writes:\n\`\`\`xml\n${GLOB}\n\`\`\``, 0],
  [`Qwen writes ${GLOB} for that.`, 0],
  ['Look for `<tool_call>glob` in it', 0],
])('the reply %j holds %i calls', async (reply, count) => {
  const { step } = await setUp(() => reply);
  const taken = (await step({ tools })).reply;
  expect(taken.toolCalls.map(({ name }) => name)).toEqual(Array.from({ length: count }, () => 'glob'));
  expect(taken.text).toBe(count ? '' : reply);
});

test.each([
  ['as it is', GLOB],
  ['with numbered lines', GLOB.replaceAll(/^/gm, '12\t')],
  ['by a search', GLOB.replaceAll(/^/gm, 'notes.md:12:')],
  ['in a diff with CRLF', GLOB.replaceAll(/^/gm, '+').replaceAll('\n', '\r\n')],
])('a call that the model was shown %s is a quotation, also among others', async (_how, shown) => {
  for (const reply of [
    `The file ends with:\n${GLOB}`,
    `One has\n${GLOB.replace('{}', '{"a": 1}')}\nThe other:\n${GLOB}`,
  ]) {
    const { step } = await setUp(() => reply);
    expect((await step({ tools, history: [user(`What is in this?\n${shown}`)] })).reply.toolCalls).toEqual([]);
  }
});

test.each([
  [{ thinking: `Let me look.\n${GLOB}` }, 1],
  [{ text: `<think>Let me look.\n${GLOB}\n</think>` }, 1],
  [{ text: `<think>Let me look.\n${GLOB}` }, 1],
  [{ thinking: `I could use\n${GLOB}`, text: 'No need.' }, 0],
  [{ thinking: `I could use\n${GLOB}\nBut no.` }, 0],
])('the reasoning of %j makes %i calls', async (answer, count) => {
  const { server, step } = await setUp(() => answer);
  const { reply } = await step({ tools });
  expect(reply.toolCalls).toHaveLength(count);
  await step({ tools, history: [user('Go'), ...answered(reply), user('Go on')] });
  expect(server.requests[1].messages[1].calls ?? []).toHaveLength(count);
});

test.each([
  '<tool_call>\n<function=write_file>\n<parameter=path>\na\n</parameter>\n<parameter=content>\nhalf of',
  '<tool_call>{"name": "write_file", "arguments": {"path": "a", "content": "half</tool_call>',
  '<function=write_file><parameter=path>a</parameter><parameter=content>half</function>',
  `${GLOB}\n<tool_call>{"name": "write_file", "argu`,
  '<function=write_file>\n<parameter=content>\nx\n<parameter=mode>\n7\n</parameter>\n<parameter=path>a</parameter></function>',
  '<|tool_calls_section_begin|><|tool_call_begin|>functions.write_file:0<|tool_call_argument_begin|>{"path": "a',
  '<|tool_call>call:write_file{path:<|"|>a<|"|>,content:<|"|>half}',
])('the broken call %j is sent back, and nothing of it runs', async (reply) => {
  const { step } = await setUp(() => reply);
  expect((await step({ tools })).reply.toolCalls).toMatchObject([
    { args: {}, argsError: expect.stringContaining('written as text') },
  ]);
});

test('a model that repeats a call without end is asked again, and none of them runs', async () => {
  const { step } = await setUp(() => GLOB.repeat(1001));
  expect((await step({ tools })).reply.toolCalls).toMatchObject([{ argsError: expect.any(String) }]);
});

test.each(['functions.write_file', 'WriteFile', 'write_file<|channel|>commentary', 'functions.write_file:0'])(
  'the name %s is write_file',
  async (name) => {
    const { step } = await setUp(() => ({ calls: [{ name, args: written.args }] }));
    expect((await step({ tools })).reply.toolCalls).toMatchObject([written]);
  },
);

test('arguments that were encoded twice are read', async () => {
  const { step } = await setUp(() => ({ calls: [{ name: 'write_file', args: JSON.stringify(json) }] }));
  expect((await step({ tools })).reply.toolCalls).toEqual([{ id: expect.any(String), ...written }]);
});

test.each(['anthropic/claude-sonnet-5-5', 'google/gemini-3.8-flash', 'openai/gpt-6.2-sol'])(
  '%s gets its signatures back with a call that was tidied',
  async (model) => {
    const sent = { file_path: 'a', content: '', mode: '7' };
    const { server, step } = await setUp(() => ({ thinking: 'Hm.', calls: [{ name: 'write_file', args: sent }] }));
    const { reply } = await step({ model, tools });
    await step({ model, tools, history: [user('Go'), ...answered(reply)] });
    expect(server.requests[1].messages[1].calls[0].args).toEqual({ path: 'a', content: '', mode: 7 });
    const signature = /"(?:signature|thoughtSignature|encrypted_content)":"([\w+/]{43}=)"/.exec(
      JSON.stringify(server.requests[1].body),
    )[1];
    expect(JSON.stringify(reply.native)).toContain(signature);
  },
);

test.each(['google', 'vertex'])(
  "Gemini's signature under %s goes back through an OpenAI-style address, also beside a tagged thought",
  async (space) => {
    const extra_content = { [space]: { thought_signature: 'SIGNED' } };
    const call = (id, rest) => ({ id, type: 'function', function: { name: 'glob', arguments: '{}' }, ...rest });
    const chunk = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] });
    const raw = [
      chunk({ content: '<thought>Hm.</thought>' }),
      chunk({ tool_calls: [call('one', { extra_content })] }),
      chunk({ tool_calls: [call('two')] }, 'stop'),
      '[DONE]',
    ];
    const { server, step } = await setUp(() => ({ raw }));
    const { reply } = await step();
    const foreign = { ...reply, model: 'other/model' };
    await step({ history: [user('Go'), ...answered(foreign), ...answered(reply)] });
    const calls = server.requests[1].body.messages.flatMap(({ tool_calls = [] }) => tool_calls);
    expect(calls.map((each) => each.extra_content)).toEqual([
      { google: { thought_signature: 'skip_thought_signature_validator' } },
      undefined,
      extra_content,
      undefined,
    ]);

    await step({ history: [user('Go'), ...answered(foreign)] });
    expect(JSON.stringify(server.requests[2].body)).not.toContain('extra_content');
  },
);

const shape = {
  type: 'object',
  properties: {
    words: text,
    count: { type: 'integer', minimum: 1 },
    offset: { type: 'integer' },
    on: { type: 'boolean' },
    list: { type: 'array', items: text },
    kind: { type: 'string', enum: ['big', 'small'] },
    maybe: { anyOf: [{ type: 'number' }, { type: 'null' }] },
    tasks: {
      type: 'array',
      items: { type: 'object', properties: { goal: text, n: { type: 'number' } }, required: ['goal'] },
    },
  },
};

test.each([
  [
    { count: '2', on: 'True', list: '["a"]', kind: 'Big', words: 12 },
    { count: 2, on: true, list: ['a'], kind: 'big', words: '12' },
  ],
  [
    { list: 'a', tasks: { goal: 'g', n: '1.5' } },
    { list: ['a'], tasks: [{ goal: 'g', n: 1.5 }] },
  ],
  [{ tasks: '["g", "h"]' }, { tasks: [{ goal: 'g' }, { goal: 'h' }] }],
  [{ tasks: '[{"goal": "g"' }, { tasks: '[{"goal": "g"' }],
  [
    { count: 'two', on: 'perhaps', words: '007' },
    { count: 'two', on: 'perhaps', words: '007' },
  ],
  [
    { count: 0, offset: 0, on: false, kind: '', words: null },
    { offset: 0, on: false },
  ],
  [{ arguments: { count: '3' } }, { count: 3 }],
])("%j means %j, to Muster's tools and to a server's", (sent, meant) => {
  for (const name of ['own', 'mcp__s__t']) expect(argumentsAsMeant(sent, { name, parameters: shape })).toEqual(meant);
});

test("an empty value that a server's schema allows is kept, since it may clear something", () => {
  const sent = { words: '', list: [], maybe: null };
  expect(argumentsAsMeant(sent, { name: 'mcp__s__t', parameters: shape })).toEqual(sent);
  expect(argumentsAsMeant(sent, { name: 'own', parameters: shape })).toEqual({});
});

test('another name for a parameter never takes the place of one that was given', () => {
  const sent = { path: 'a', file_path: 'b', content: 'x' };
  expect(argumentsAsMeant(sent, tools[1])).toEqual(sent);
});

test.each([
  [{ type: 'integer' }, '1234567890123456789'],
  [text, 2 ** 60],
  [{ type: 'string', nullable: true }, null],
  [{ anyOf: [{ $ref: '#/$defs/Filter' }, { type: 'array' }] }, { field: 'a' }],
  [{ anyOf: [text, { type: 'number' }].map((to) => ({ type: 'object', properties: { to } })) }, { to: 5 }],
])("a server's parameter of the shape %j gets %j unchanged", (field, value) => {
  const parameters = { type: 'object', properties: { field } };
  expect(argumentsAsMeant({ field: value }, { name: 'mcp__s__t', parameters })).toEqual({ field: value });
});
