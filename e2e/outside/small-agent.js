// A small coding agent for tests. It speaks the Agent Client Protocol, and asks the scripted model server what to do,
// so a test scripts it like any subagent. `smallAgent` in provider.ts gives its entry for the settings.
//
// Its tools are write_file {path, content}, edit_file {path, oldText, newText}, terminal {command}, plan {entries}, the
// tools of its MCP server, and emit {update}, ask {method, params}, die {code} and flood {kind}, which are for misbehaving.
//
// Its arguments are the server's URL and a state folder, followed by any of these:
//   --protocol=N   claims another version         --signed-out[=prompt]  refuses a session, or the first prompt
//   --silent       never answers                  --forgets              cannot resume a session
//   --unasked      never asks for permission      --steers               takes messages in the middle of a turn
//   --status=S     answers auth/status with S
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync, writeSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { createInterface } from 'node:readline';

const [url, state, ...rest] = process.argv.slice(2);
const flags = Object.fromEntries(rest.map((flag) => [...flag.slice(2).split('='), true]));
const MODELS = ['scripted', 'large'];
const waiting = new Map();
let session;
let turn;

const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
const update = (sessionUpdate, fields) =>
  send({ method: 'session/update', params: { sessionId: session.id, update: { sessionUpdate, ...fields } } });
const fail = (code, message) => Promise.reject(Object.assign(new Error(message), { code }));
const fileOf = (id) => join(state, 'sessions', `${id}.json`);

function ask(method, params) {
  const id = randomUUID();
  send({ id, method, params: { sessionId: session.id, ...params } });
  return new Promise((answer) => waiting.set(id, answer));
}

function remember(...messages) {
  session.messages.push(...messages);
  mkdirSync(dirname(fileOf(session.id)), { recursive: true });
  writeFileSync(fileOf(session.id), JSON.stringify(session));
}

async function post(address, body, { headers, signal } = {}) {
  const response = await fetch(address, {
    method: 'POST',
    headers: { 'content-type': 'application/json', accept: 'application/json, text/event-stream', ...headers },
    body: JSON.stringify(body),
    signal,
  });
  const text = await response.text();
  if (!response.ok) return fail(-32_603, `HTTP ${response.status}: ${text}`);
  return text.startsWith('{')
    ? [JSON.parse(text)]
    : [...text.matchAll(/^data: (\{.*)$/gm)].map(([, json]) => JSON.parse(json));
}

async function mcp(method, params, signal) {
  const [{ url: address, headers }] = session.servers;
  const options = { headers: Object.fromEntries(headers.map(({ name, value }) => [name, value])), signal };
  return (await post(address, { jsonrpc: '2.0', id: randomUUID(), method, params }, options)).at(-1).result;
}

async function askModel() {
  const served = session.servers.length > 0 ? (await mcp('tools/list', {})).tools.map(({ name }) => name) : [];
  const tools = ['write_file', 'terminal', ...served].map((name) => ({ type: 'function', function: { name } }));
  const messages = [{ role: 'system', content: session.system }, ...session.messages];
  const headers = { 'x-mode': session.mode, 'x-session': session.id, 'x-mcp': JSON.stringify(session.servers) };
  const body = { model: session.model, stream: true, stream_options: { include_usage: true }, messages, tools };
  const events = await post(`${url}/chat/completions`, body, { headers, signal: turn.stop.signal });
  const reply = { content: '', calls: [], usage: events.findLast(({ usage }) => usage)?.usage };
  for (const { content, tool_calls: parts = [] } of events.flatMap(({ choices }) => choices[0]?.delta ?? [])) {
    if (content) update('agent_message_chunk', { content: { type: 'text', text: content } });
    reply.content += content ?? '';
    for (const { index, id, function: part } of parts) {
      reply.calls[index] ??= { id, type: 'function', function: { name: part.name, arguments: '' } };
      reply.calls[index].function.arguments += part.arguments ?? '';
    }
  }
  return reply;
}

function shell(command) {
  const child = spawn(command, { cwd: session.cwd, shell: true, stdio: ['ignore', 'pipe', 'pipe'] });
  let text = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (bytes) => (text += bytes));
  return new Promise((done) =>
    child.on('close', (code) => done({ text, _meta: { terminal_exit: { exit_code: code } } })),
  );
}

function flood(kind) {
  const chunk = { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: 'x'.repeat(10_000) } };
  const reply = JSON.stringify({
    jsonrpc: '2.0',
    method: 'session/update',
    params: { sessionId: session.id, update: chunk },
  });
  const text = {
    reply: `${reply}\n`,
    stray: 'y\n'.repeat(1000),
    line: 'x'.repeat(2 ** 20),
    errors: 'x'.repeat(2 ** 20),
  }[kind];
  const stream = kind === 'errors' ? process.stderr : process.stdout;
  const next = () => stream.write(text, () => setImmediate(next));
  return new Promise(next);
}

/** Returns how a call is announced, and a function that carries it out. */
function toolOf(name, args) {
  const path = resolve(session.cwd, args.path ?? '.');
  const change = (oldText, newText, whole) => ({
    announced: { kind: 'edit', title: `Write ${args.path}`, content: [{ type: 'diff', path, oldText, newText }] },
    act: () => {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, whole());
      return { text: 'Written.' };
    },
  });
  if (name === 'write_file') return change(null, args.content, () => args.content);
  if (name === 'edit_file')
    return change(args.oldText, args.newText, () => readFileSync(path, 'utf8').replace(args.oldText, args.newText));
  if (name === 'terminal')
    return { announced: { kind: 'execute', title: args.command, rawInput: args }, act: () => shell(args.command) };
  return {
    announced: { kind: 'other', title: `mcp__musterapp__${name}`, rawInput: args },
    act: async () => ({ text: (await mcp('tools/call', { name, arguments: args }, turn.stop.signal)).content[0].text }),
  };
}

async function runCall(toolCallId, name, args) {
  if (name === 'die') {
    writeSync(2, 'The small agent has crashed.\n');
    process.exit(args.code);
  }
  if (name === 'flood') await flood(args.kind);
  if (name === 'ask') return JSON.stringify(await ask(args.method, args.params));
  if (name === 'plan') update('plan', { entries: args.entries.map((entry) => ({ priority: 'medium', ...entry })) });
  if (name === 'emit') update(args.update.sessionUpdate, args.update);
  if (name === 'plan' || name === 'emit') return 'Done.';

  const { announced, act } = toolOf(name, args);
  update('tool_call', { toolCallId, status: 'pending', ...announced });
  const options = ['allow_always', 'allow_once', 'reject_once'].map((kind) => ({ optionId: kind, name: kind, kind }));
  const answer = flags.unasked ? null : await ask('session/request_permission', { toolCall: { toolCallId }, options });
  const isAllowed = answer === null || answer.result.outcome.optionId === 'allow_once';
  const {
    text,
    status = 'completed',
    _meta,
  } = await (async () => (isAllowed ? act() : fail(0, 'Rejected.')))().catch((error) => ({
    text: error.message,
    status: 'failed',
  }));
  update('tool_call_update', { toolCallId, status, rawOutput: text, _meta });
  return text;
}

function read(prompt) {
  for (const block of prompt) {
    const text = block.text?.trimEnd() ?? '[image]';
    const system = /<instructions>\n([^]*)\n<\/instructions>$/.exec(text)?.[1];
    if (system) session.system = system;
    else remember({ role: 'user', content: text });
  }
}

async function work() {
  const usage = { inputTokens: 0, outputTokens: 0, totalTokens: 0 };
  while (!turn.stop.signal.aborted) {
    read(turn.steers.splice(0));
    const reply = await askModel().catch((error) => (turn.stop.signal.aborted ? null : Promise.reject(error)));
    if (!reply) break;
    usage.inputTokens += reply.usage.prompt_tokens;
    usage.outputTokens += reply.usage.completion_tokens;
    usage.totalTokens = usage.inputTokens + usage.outputTokens;
    const context = { used: reply.usage.prompt_tokens + reply.usage.completion_tokens, size: 200_000 };
    update('usage_update', context);
    const results = await Promise.all(
      reply.calls.map(async ({ id, function: { name, arguments: json } }) => ({
        role: 'tool',
        tool_call_id: id,
        content: (await runCall(id, name, JSON.parse(json))) || '(no output)',
      })),
    );
    const isAnswer = results.length === 0 && turn.steers.length === 0;
    if (isAnswer) session.cost += 0.25;
    remember(
      { role: 'assistant', content: reply.content, ...(results.length > 0 && { tool_calls: reply.calls }) },
      ...results,
    );
    if (!isAnswer) continue;
    update('usage_update', { ...context, cost: { amount: session.cost, currency: 'USD' } });
    return { stopReason: 'end_turn', usage };
  }
  return { stopReason: 'cancelled', usage };
}

function open({ cwd, mcpServers }, saved) {
  session = { ...saved, cwd, servers: mcpServers, mode: 'auto', model: MODELS[0] };
  const options = MODELS.map((value) => ({ value, name: value }));
  return {
    sessionId: session.id,
    modes: { currentModeId: 'auto', availableModes: ['auto', 'default'].map((id) => ({ id, name: id })) },
    configOptions: [
      { id: 'model', name: 'Model', category: 'model', type: 'select', currentValue: MODELS[0], options },
    ],
  };
}

const methods = {
  initialize: () => ({
    protocolVersion: Number(flags.protocol ?? 1),
    agentInfo: { name: 'small', version: '1.2.3' },
    agentCapabilities: {
      mcpCapabilities: { http: true },
      sessionCapabilities: flags.forgets ? {} : { resume: {} },
      auth: flags.status && { status: {} },
    },
    _meta: { steering: { supported: Boolean(flags.steers) } },
  }),
  'auth/status': () => ({ state: flags.status }),
  'session/new': (place) =>
    flags['signed-out'] === true
      ? fail(-32_000, 'Authentication required')
      : open(place, { id: randomUUID(), system: '', messages: [], cost: 0 }),
  'session/resume': (place) => open(place, JSON.parse(readFileSync(fileOf(place.sessionId), 'utf8'))),
  'session/set_mode': ({ modeId }) => ((session.mode = modeId), {}),
  'session/set_config_option': ({ value }) =>
    MODELS.includes(value) ? ((session.model = value), { configOptions: [] }) : fail(-32_602, 'Unknown model'),
  'session/cancel': () => turn?.stop.abort(),
  '_session/steering': ({ prompt }) => ({ outcome: turn?.steers.push(...prompt) ? 'injected' : 'promptRequired' }),
  async 'session/prompt'({ prompt }) {
    if (flags['signed-out']) return fail(-32_000, 'Authentication required');
    read(prompt);
    turn = { stop: new AbortController(), steers: [] };
    return work().finally(() => (turn = undefined));
  },
};

async function answer({ id, method, params }) {
  try {
    const result = await (methods[method]?.(params) ?? (id === undefined || fail(-32_601, 'Method not found')));
    if (id !== undefined) send({ id, result });
  } catch ({ code, message }) {
    send({ id, error: { code: Number.isInteger(code) ? code : -32_603, message } });
  }
}

createInterface({ input: process.stdin }).on('line', (line) => {
  const message = JSON.parse(line);
  if (flags.silent) return;
  if (message.method) void answer(message);
  else waiting.get(message.id)?.(message);
});
