import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';
import { gate } from '../../../e2e/model-server/server';
import type { Files } from '../../worktrees/testing/world';
import { delegates, goalOf, harness, writes } from './harness';

interface Options {
  /** The rest of the verify command. With null, the project has no verify command. */
  test?: string | null;
  /** What a run writes. By default, that is a file with its name. */
  edits?: Record<string, ReturnType<typeof writes>>;
  /** What a run does when its work is sent back. By default, it changes nothing. */
  fixes?: Record<string, ReturnType<typeof writes>>;
  /** Is called as each verify run begins, with its number from 1. Returning false fails that run. */
  onVerify?: (count: number) => unknown;
  files?: Files;
  mode?: string;
  landing?: object;
}

/**
 * Starts a turn in which the named runs all wait to land at once, in that order. A run named `lead` is ahead of them, and
 * goes alone. The verify command reports each of its runs to a server here, which counts them.
 */
export async function queued(names: string[], options: Options = {}) {
  const { test = 'test ! -e bad', edits = {}, fixes = {}, onVerify, files, mode = 'run-it-yourself' } = options;
  const goals = ['lead', ...names];
  const opened = gate();
  let verifies = 0;
  const server = createServer(async (_, response) => {
    const count = ++verifies;
    await opened.promise;
    response.writeHead((await onVerify?.(count)) === false ? 500 : 200).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const verifyCommand = test === null ? null : `curl -fsS --noproxy '*' ${url} && { ${test}; }`;

  const isWaiting = (goal: string) => {
    const { activity, state, verifying } = h.run(goal) ?? {};
    if (goal === 'lead' && test !== null) return verifying;
    return activity === 'landing' || state === 'completed';
  };
  const finish = async (request) => {
    const before = goals[goals.indexOf(goalOf(request)) - 1];
    if (before) await h.until(() => isWaiting(before));
    return 'ok';
  };
  const write = (request) => edits[goalOf(request)] ?? writes(goalOf(request), goalOf(request));
  const fix = (request) => fixes[goalOf(request)] ?? 'I cannot.';
  const h = await harness(
    { main: [delegates(goals.map((goal) => ({ goal }))), 'done'], '*': [write, finish, fix, 'fixed'] },
    {
      files,
      settings: { mode, delegation: { maxConcurrent: 100 }, landing: { verifyCommand, ...options.landing } },
    },
  );
  h.setProject('subagentTerminal', true);
  const folder = h.conversation.project.folder();
  if (test === null) {
    // With no verify to wait in, a landing of nothing keeps the folder's turn.
    const [tree, begun] = [await folder.snapshot(), gate()];
    const check = () => (begun.open(), opened.promise.then(() => null));
    void folder.land({ base: tree, result: tree }, { id: 'none', signal: new AbortController().signal, check });
    await begun.promise;
  }
  await h.send();
  await h.until(() => goals.every(isWaiting));
  return {
    ...h,
    verifies: () => verifies,
    states: () => names.map((name) => h.run(name).landing.state),
    open: opened.open,
    /** Lets the queue move, and waits for the turn to end. */
    async drain() {
      opened.open();
      await h.conversation.idle();
    },
  };
}
