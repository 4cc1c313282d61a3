import { PassThrough } from 'node:stream';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { outsideAgentOf } from '../../../models/outside/outside-agent';
import { AgentConnection } from './connection';

function connect() {
  const [stdin, stdout, stderr] = [new PassThrough(), new PassThrough(), new PassThrough()];
  const exit = Promise.withResolvers<null>();
  const process = {
    stdin,
    stdout,
    stderr,
    exited: exit.promise,
    [Symbol.asyncDispose]: async () => exit.resolve(null),
  };
  const agent = outsideAgentOf('mine', { kind: 'acp', command: 'mine', silenceSeconds: 0.01 });
  return { ...process, connection: new AgentConnection(agent, process, new AbortController().signal) };
}

test('an agent that falls silent is shown as quiet and then ended, but not while a call of its own is open', async () => {
  const { connection, stderr, exited } = connect();
  await using _connection = connection;
  stderr.write('\u001B[31mstuck\u001B[0m');
  let asked = 0;
  const quiet = [];
  const listener = {
    update() {},
    permission: async () => null,
    isWaiting: () => ++asked < 3,
    onQuiet: (seconds) => quiet.push([asked, seconds]),
  };

  await expect(connection.prompt({ sessionId: 's', prompt: [] }, z.unknown(), listener)).rejects.toThrow(
    /^mine said nothing for 0.01 seconds.*providers\.mine\.silenceSeconds.*“stuck”$/,
  );
  expect(quiet).toEqual([[3, 0.005]]);
  expect(await exited).toBeNull();
});
