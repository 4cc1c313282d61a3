import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { type Answer, type ModelRequest, type Script, startModelServer } from '../../../e2e/model-server/server';
import type { CommandName } from '../../../src-shared/ipc';
import { openDoor } from '../../commands/door';
import { strategyTools } from '../../strategies/deliberate-tool';
import { standInForMacPrograms } from '../../terminals/testing/sweeps';
import { standInForWindowsShells } from '../../terminals/testing/windows-shells';
import { contents, type Files, read, repository, world, write } from '../../worktrees/testing/world';
import type { Engine } from '../engine';
import { type EngineOptions, openEngine } from '../open-engine';

export const never = new Promise<void>(() => {});

export const isMain = (request: ModelRequest) => request.system.startsWith('You are the main agent');
/** The first line of a subagent's task. */
export const goalOf = (request: ModelRequest) => (isMain(request) ? 'main' : request.first.split('\n')[0]);
export const textOf = (request: ModelRequest) => request.messages.map(({ text }) => text).join('\n');

export const call = (name: string, args: object) => ({ calls: [{ name, args }] });
export const delegates = (tasks: object[], rest = {}) => call('subagent', { tasks, ...rest });
export const writes = (path: string, content: string) => call('write_file', { path, content });
export const runs = (command: string, rest = {}) => call('terminal', { command, ...rest });

type Steps = (Answer | Script)[] | Script;

/** A script by goal: a list gives one answer for each step, and its last goes on repeating. `*` is for any other goal. */
function byGoal(scripts: Record<string, Steps>): Script {
  return (request) => {
    const steps = scripts[goalOf(request)] ?? scripts['*'];
    if (!steps) throw new Error(`No script for ${goalOf(request)}`);
    const answer = Array.isArray(steps) ? steps[Math.min(request.step, steps.length - 1)] : steps;
    return typeof answer === 'function' ? answer(request) : answer;
  };
}

interface Options {
  files?: Files;
  settings?: object;
  /** Facts about the scripted model, and settings of its provider. */
  model?: object;
  provider?: object;
  contextWindow?: number;
  /** Sends every message as the command line does. */
  unattended?: boolean;
  fetch?: typeof fetch;
  /** Has the engine take the branches of another system. */
  platform?: NodeJS.Platform;
  lease?: EngineOptions['lease'];
}

/** A real engine on a real repository, in Run It Yourself unless the settings say otherwise. Only the model is scripted. */
export async function harness(script: Script | Record<string, Steps>, options: Options = {}) {
  const { files = { 'readme.md': 'hello\n' }, contextWindow, unattended, fetch, platform } = options;
  const machine = world();
  if (platform === 'win32' && !process.env.ProgramFiles) standInForWindowsShells();
  if (platform === 'darwin') standInForMacPrograms();
  const { home, dir } = machine;
  repository(dir, files);
  mkdirSync(join(dir, '.git', 'hooks'));
  machine.guard(dir);
  const server = await startModelServer(typeof script === 'function' ? script : byGoal(script), { contextWindow });
  const local = {
    kind: 'openai-compatible',
    baseUrl: server.url,
    models: { scripted: options.model ?? {} },
    ...options.provider,
  };
  mkdirSync(home, { recursive: true });
  const settings = { providers: { local }, model: 'local/scripted', mode: 'run-it-yourself', ...options.settings };
  writeFileSync(join(home, 'settings.json'), JSON.stringify(settings));

  const userDir = join(home, '..', 'user-home');
  const open = new AsyncDisposableStack();
  const start = () => {
    const builtInDir = join(import.meta.dirname, '../../../agents');
    const started = openEngine({
      home,
      platform,
      lease: options.lease,
      keys: { get: () => null },
      fetch,
      builtInDir,
      userDir,
      strategyTools,
    });
    let closing;
    const close = () => (closing ??= started[Symbol.asyncDispose]());
    open.defer(close);
    return Object.assign(started, { close });
  };
  const engine = start();
  onTestFinished(async () => {
    await open.disposeAsync();
    await server.close();
    expect(server.rejected).toEqual([]);
  });

  return {
    ...newChat(engine, dir, { unattended }),
    machine,
    home,
    userDir,
    dir,
    server,
    engine,
    start,
    set: (path: string, value: unknown) => engine.services.settings.set(path.split('.'), value),
    setProject: (key: string, value: unknown) => engine.services.settings.set(['projects', dir, key], value),
    read: (path: string) => read(dir, path),
    write: (changed: Files) => write(dir, changed),
    contents: () => contents(dir),
    requestsOf: (goal: string) => server.requests.filter((request) => goalOf(request) === goal),
    requested: (goal: string, step = 0) =>
      server.waitFor((request) => goalOf(request) === goal && request.step === step),
    /** All that the main agent was last given. */
    mainText: () => textOf(server.requests.findLast(isMain)),
  };
}

export function newChat(engine: Engine, project: string | null, sending = {}) {
  return drive(engine, engine.create(project).info().id, sending);
}

/** Acts on a conversation through the commands that the window sends. `sending` goes with every message. */
export function drive(engine: Engine, conversationId: string, sending = {}) {
  const door = openDoor(engine);
  const conversation = engine.conversation(conversationId);
  const { journal } = conversation;
  const run = (goal: string) => journal.runsWhere((each) => each.goal.split('\n')[0] === goal).at(-1);
  const command = (name: CommandName, request = {}) => door.call(name, { conversationId, ...request });
  /** Sends a command, and waits for all the work that it starts. */
  const finish = async (name: CommandName, request = {}) => {
    await command(name, request);
    await conversation.idle();
  };
  const send = (text = 'go', rest = {}) =>
    command('conversation.send', { text, strategy: 'chat', ...sending, ...rest });
  const act = async (work: (signal: AbortSignal) => unknown) => {
    await conversation.command(work);
    await conversation.idle();
  };
  /** Resolves with the test's first truthy value, looking after every event. */
  const until = <Value>(test: () => Value) =>
    new Promise<Value>((resolve) => {
      const check = () => {
        const value = test();
        if (!value) return;
        for (const each of listening) each[Symbol.dispose]();
        resolve(value);
      };
      const listening = [journal.listen(check), journal.live.listen(check)];
      check();
    });
  return {
    conversation,
    journal,
    run,
    command,
    finish,
    send,
    /** Holds the conversation for something that no command does, such as writing an event of an older release. */
    act,
    until,
    async turn(text = 'go', rest = {}) {
      await send(text, rest);
      await conversation.idle();
    },
    all: () => [...journal.runs.values()],
    /** Resolves when a run's text or terminal, as the window would show it, holds these words. */
    shown: (goal: string, words: string) =>
      until(
        () =>
          (goal === 'main' || run(goal)) &&
          journal.live
            .reader()([run(goal)?.id ?? null])
            .some(({ text }) => text.includes(words)),
      ),
    async answer(answer) {
      const answered = () => new Set(journal.all('approval_answered').map(({ approvalId }) => approvalId));
      const { approval } = await until(() =>
        journal.all('approval_asked').find((asked) => !answered().has(asked.approval.id)),
      );
      await command('conversation.answer', { approvalId: approval.id, answer });
      await until(() => answered().has(approval.id));
      return approval;
    },
    land: (goals: string[], rest = {}) =>
      finish('landing.land', { runIds: goals.map((goal) => run(goal).id), ...rest }),
    undo: (goal: string, { redo = false, ...rest } = {}) =>
      finish(redo ? 'landing.redo' : 'landing.undo', { runId: run(goal).id, ...rest }),
    /** The latest turn, unless `rest` names another. */
    undoTurn: (rest = {}) => finish('turn.undo', { turnId: journal.spending.turnId, ...rest }),
    redoTurn: (rest = {}) => finish('turn.redo', { turnId: journal.spending.turnId, ...rest }),
    discard: (goal: string) => finish('landing.discard', { runId: run(goal).id }),
    message: (goal: string, text: string) => finish('run.message', { runId: run(goal).id, text }),
    resume: (...goals: string[]) => finish('run.resume', { runIds: goals.map((goal) => run(goal).id) }),
    stop: () => command('conversation.stop'),
  };
}

export function reportCount(text: string, runId: string) {
  return text.split(`<report id="${runId}"`).length - 1;
}
