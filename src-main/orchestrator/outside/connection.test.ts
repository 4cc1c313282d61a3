import { PassThrough } from 'node:stream';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { outsideAgentOf } from '../../models/outside/outside-agent';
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

test('an agent that falls silent is ended, but not while a call of its own is open', async () => {
  const { connection, stderr, exited } = connect();
  await using _connection = connection;
  stderr.write('\u001B[31mstuck\u001B[0m');
  let asked = 0;
  const listener = { update() {}, permission: async () => null, isWaiting: () => ++asked < 3 };

  await expect(connection.prompt({ sessionId: 's', prompt: [] }, z.unknown(), listener)).rejects.toThrow(
    /^mine said nothing for 0.01 seconds.*providers\.mine\.silenceSeconds.*“stuck”$/,
  );
  expect(asked).toBe(3);
  expect(await exited).toBeNull();
});
