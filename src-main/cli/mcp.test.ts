import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { Client } from '@modelcontextprotocol/client';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { expect, onTestFinished, test, vi } from 'vitest';
import { gate } from '../../e2e/model-server/server';
import { openDoor } from '../commands/door';
import { drive, harness, isMain, never, reportCount, writes } from '../orchestrator/testing/harness';
import { runCli } from './cli';

type Harness = Awaited<ReturnType<typeof harness>>;

/** Connects the official client to `muster mcp`. That has an engine of its own, so the harness's stands for the window. */
async function connect(h: Harness, ...flags: string[]) {
  const [requests, answers] = [new PassThrough(), new PassThrough()];
  const stop = new AbortController();
  const errors: string[] = [];
  const engine = h.start();
  const exit = runCli({
    args: ['mcp', '--cwd', h.dir, ...flags],
    requests,
    version: '',
    console: {
      out: (text) => answers.write(text),
      err: (text) => errors.push(text),
      signal: stop.signal,
      overdue: new AbortController().signal,
    },
    openDoor: async () => ({ ...openDoor(engine), [Symbol.asyncDispose]: engine.close }),
  });
  const client = new Client({ name: 'editor', version: '1' });
  // This transport only frames messages on two streams, so it serves a client as well.
  await client.connect(new StdioServerTransport(answers, requests));
  const leave = () => (stop.abort(), exit);
  onTestFinished(() => leave().then(() => {}));
  const call = async (name: string, args: object, signal?: AbortSignal) => {
    const { content, isError } = await client.callTool({ name, arguments: args }, { signal });
    return `${isError ? 'ERROR ' : ''}${content[0].text}`;
  };
  const entries = () => h.engine.services.log.conversations().filter(({ title }) => title);
  return {
    client,
    errors,
    entries,
    leave,
    call,
    delegate: (goals: string[], rest = {}, signal?: AbortSignal) =>
      call('subagent', { tasks: goals.map((goal) => ({ goal })), ...rest }, signal),
    control: (action: string, rest = {}) => call('subagent_control', { action, ...rest }),
    /** The conversation in the server's process. */
    own: () => drive(engine, entries()[0].id),
    /** The conversation as the window has it now. */
    window() {
      const chat = drive(h.engine, entries()[0].id);
      chat.conversation.refresh();
      return chat;
    },
  };
}

test('a client is offered two tools, with the agents and models, and its first delegation makes the conversation', async () => {
  const h = await harness({ 'Write a note': [writes('note.txt', 'Noted\n'), 'Wrote it.'] });
  h.set('providers.codex', { kind: 'acp', command: process.execPath });
  const mcp = await connect(h);
  const { tools } = await mcp.client.listTools();
  expect(tools.map(({ name }) => name)).toEqual(['subagent', 'subagent_control']);
  expect(tools[0].description).toMatch(
    /lands in the project by itself[^]*local\/scripted.*codex\/default[^]*- scout: /,
  );
  for (const text of [tools[0].description, mcp.client.getInstructions()])
    expect(text.length).toBeLessThanOrEqual(2048);
  expect(await mcp.control('list')).toMatch(/^You have no subagents/);
  expect(await mcp.call('terminal', {})).toMatch(/^ERROR There is no tool "terminal"/);
  expect(mcp.entries()).toEqual([]);

  expect(await mcp.call('subagent', { task: 'x' })).toMatch(/^ERROR Wrong arguments/);
  expect(await mcp.delegate(['Write a note'])).toMatch(/Landing: landed[^]*Wrote it\./);
  expect(h.read('note.txt')).toBe('Noted\n');
  expect(mcp.entries()).toMatchObject([{ title: 'editor: Write a note' }]);
  expect(await mcp.leave()).toBe(0);
  expect(mcp.errors).toEqual([]);
});

test('each report comes once across a cancelled call, parallel waits and background runs', async () => {
  const [first, second] = [gate(), gate()];
  const h = await harness({ A: [{ text: 'a', hold: first.promise }], B: [{ text: 'b', hold: second.promise }] });
  const mcp = await connect(h);
  const cancel = new AbortController();
  const cancelled = mcp.delegate(['A'], {}, cancel.signal);
  await h.requested('A');
  cancel.abort();
  await expect(cancelled).rejects.toThrow(/abort/i);
  const own = mcp.own();
  const waits = [mcp.control('wait'), mcp.control('wait')];
  await own.until(() => own.journal.all('tool_started').length === 3);
  first.open();
  expect(reportCount((await Promise.all(waits)).join(), own.run('A').id)).toBe(1);

  expect(await mcp.delegate(['B'], { background: true })).toContain('Call subagent_control with wait');
  second.open();
  await own.conversation.idle();
  expect(await mcp.control('list')).toContain('Waiting for you: 1 report.');
  expect((await mcp.control('wait')).match(/<report id="\w+"/g)).toEqual([`<report id="${own.run('B').id}"`]);
  expect(await mcp.control('wait')).toMatch(/^No report is outstanding/);
  expect(h.server.requests.filter(isMain)).toEqual([]);
});

test('what the user does in the window goes to the client, and the main agent takes over only when it has left', async () => {
  const resumed = gate();
  const h = await harness({
    Note: [writes('note.txt', 'Noted\n'), 'Wrote it.', { text: 'Checked it.', hold: resumed.promise }],
    main: ['I see the note.'],
  });
  const mcp = await connect(h, '--mode', 'work-along');
  expect(await mcp.delegate(['Note'])).toContain('Landing: pending');
  const runId = mcp.own().run('Note').id;
  expect(await mcp.control('land', { runId })).toMatch(/^ERROR Refused: in this mode only the user.*muster land/);
  await mcp.own().conversation.idle();

  const window = mcp.window();
  await window.land(['Note']);
  await expect(window.send('Hello')).rejects.toThrow('editor leads this conversation');
  await expect(window.command('conversation.retry')).rejects.toThrow('editor leads this conversation');
  await window.command('run.message', { runId, text: 'Check it' });
  await h.requested('Note', 2);
  const waiting = mcp.control('wait');
  resumed.open();
  const told = await waiting;
  expect(told).toMatch(/Checked it\.[^]*note\.txt is now landed[^]*the user wrote directly/);
  expect(await mcp.control('list')).not.toContain('From the app');
  expect(h.server.requests.filter(isMain)).toEqual([]);

  await mcp.leave();
  await window.turn('What happened?');
  expect(reportCount(h.mainText(), runId)).toBe(2);
  expect(window.journal.all('main_ended')).toMatchObject([{ outcome: 'answered' }]);
});

test("the window's Stop ends a client's runs, and so does the client's leaving, with their work kept", async () => {
  const h = await harness({ '*': [writes('half.txt', 'Half\n'), { text: 'Working', hold: never }] });
  const mcp = await connect(h);
  const stopped = mcp.delegate(['A']);
  const request = await h.requested('A', 1);
  const window = mcp.window();
  await window.stop();
  await request.closed;
  expect(window.run('A')).toMatchObject({ state: 'aborted', code: 'stopped' });
  expect(await stopped).toMatch(/^ERROR Stopped by the user/);
  expect(await mcp.control('wait')).toContain('state="aborted"');

  await mcp.delegate(['B', 'C'], { background: true });
  await Promise.all([h.requested('B', 1), h.requested('C', 1)]);
  await window.command('run.stop', { runId: mcp.window().run('C').id });
  expect(['B', 'C'].map((goal) => window.run(goal).state)).toEqual(['running', 'aborted']);
  await expect(window.command('run.resume', { runIds: ['none'] })).rejects.toThrow('no run with the id "none"');
  await mcp.leave();
  expect(mcp.window().run('B')).toMatchObject({
    reason: 'Interrupted: editor closed while it was under way.',
    change: { files: [{ path: 'half.txt' }] },
  });
  expect(h.read('half.txt')).toBeNull();
});

test('parallel calls that pass askAbove become a plan, and the client gets the reports of the approved one', async () => {
  const held = gate();
  const h = await harness(
    { '*': [{ text: 'Done.', hold: held.promise }] },
    { settings: { delegation: { askAbove: 2 } } },
  );
  const mcp = await connect(h);
  const [first, second] = [mcp.delegate(['A', 'B']), mcp.delegate(['C', 'D'])];
  expect(await second).toMatch(/Nothing has started[^]*Ask the user to decide in Muster's window/);
  held.open();
  await first;
  expect(await mcp.delegate(['E'])).toMatch(/^ERROR Nothing was started, and these tasks were not kept/);
  expect(await mcp.control('wait')).toContain('still wait for the user');
  await mcp.own().conversation.idle();
  const window = mcp.window();
  expect(window.all()).toHaveLength(2);
  await window.finish('plan.approve', { planId: window.conversation.plans.waiting.id });
  const told = await mcp.control('wait');
  expect(window.all().map(({ id }) => reportCount(told, id))).toEqual([0, 0, 1, 1]);
  expect(h.server.requests.filter(isMain)).toEqual([]);
});

test("a plan that the user approves runs as the client's, and ends with it, as do the rights of its mode", async () => {
  const h = await harness({ '*': [{ hold: never }] }, { settings: { delegation: { askAbove: 1 } } });
  const mcp = await connect(h, '--mode', 'hands-off');
  await mcp.delegate(['A', 'B']);
  const window = mcp.window();
  await window.command('plan.approve', { planId: window.conversation.plans.waiting.id });
  await h.requested('B');
  expect(await mcp.control('list')).toMatch(/running[^]*Call subagent_control with wait/);
  await mcp.leave();
  expect(mcp.window().all()).toMatchObject([{ state: 'aborted' }, { state: 'aborted' }]);
  expect(mcp.entries()).toMatchObject([{ mode: 'run-it-yourself' }]);
});

test("deleting a client's conversation stops its runs", async () => {
  const h = await harness({ '*': [{ hold: never }] });
  const mcp = await connect(h);
  await mcp.delegate(['A'], { background: true });
  const { closed } = await h.requested('A');
  await mcp.window().command('archive.delete');
  await closed;
  expect(await mcp.control('list')).toMatch(/^You have no subagents/);
});

test('broken settings and a missing model fail the call and not the server, and an archived conversation is replaced', async () => {
  const h = await harness({ '*': ['Done.'] });
  const good = h.engine.services.settings.current();
  const save = (text: string) => writeFileSync(join(h.home, 'settings.json'), text);
  save('{ "model": ');
  const mcp = await connect(h);
  expect(mcp.errors.join()).toContain('settings.json');
  expect(await mcp.delegate(['A'])).toMatch(/^ERROR .*settings\.json/);
  save(JSON.stringify({ ...good, model: 'gone/model' }));
  expect(await mcp.delegate(['A'])).toMatch(/^ERROR .*gone/);
  expect(mcp.entries()).toEqual([]);

  save(JSON.stringify(good));
  expect(await mcp.delegate(['A'])).toContain('state="completed"');
  await mcp.own().conversation.idle();
  await mcp.window().command('branch.archive');
  expect(await mcp.delegate(['B'])).toContain('state="completed"');
  expect(mcp.entries().map(({ title }) => title)).toEqual(['editor: B', 'editor: A']);
});

test('it does not serve an agent that Muster has started', async () => {
  const h = await harness({});
  vi.stubEnv('MUSTER_OUTSIDE_AGENT', '1');
  onTestFinished(() => void vi.unstubAllEnvs());
  const errors: string[] = [];
  const { signal } = new AbortController();
  const exit = await runCli({
    args: ['mcp', '--cwd', h.dir],
    requests: new PassThrough(),
    version: '',
    console: { out() {}, err: (text) => errors.push(text), signal, overdue: signal },
    openDoor: async () => ({ ...openDoor(h.engine), [Symbol.asyncDispose]: h.engine.close }),
  });
  expect([exit, ...errors]).toEqual([2, expect.stringContaining('an agent that Muster has started')]);
});
