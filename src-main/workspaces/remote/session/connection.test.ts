import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import { expect, test } from 'vitest';
import type { Host } from '../host';
import { Connection } from './connection';

const spec = { id: '1234567890', root: '/muster', lease: { beatSeconds: 60, seconds: 0.5 }, scripts: {} };

/** A host whose shell greets, and then does what it is told with its link. */
function greetingHost(then: (link: { output: PassThrough; end(cause: string): void }) => void) {
  const host = {
    links: 0,
    gone: new Promise<string>(() => {}),
    async connect() {
      host.links++;
      const [input, output] = [new PassThrough(), new PassThrough()];
      const { promise: ended, resolve: end } = Promise.withResolvers<string>();
      input.once('data', (line) => {
        const [nonce] = /[0-9a-f]{24}/.exec(String(line))!;
        output.write(`Welcome!\n${nonce} begin\n0\n${nonce} ready\n`);
        setImmediate(() => then({ output, end }));
      });
      return { input, output, ended, [Symbol.dispose]() {} };
    },
    async [Symbol.asyncDispose]() {},
  };
  return host satisfies Host;
}

test.each([
  ['drops at once', ({ end }) => end('It hung up.'), 'It hung up.'],
  ['floods', ({ output }) => output.write(Buffer.alloc(2 ** 21)), 'more than it had been asked for'],
])('a machine whose every link greets and then %s is given up', async (_, then, cause) => {
  const host = greetingHost(then);
  const connection = await Connection.open('box', host, spec, new AbortController().signal);
  await once(connection.lost, 'abort');
  expect(connection.lost.reason.message).toContain(cause);
  expect(host.links).toBeLessThanOrEqual(5);
});
