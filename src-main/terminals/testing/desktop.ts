import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { createTerminals } from '../terminals';

// A stand-in for the app on a desktop, in a network of the test's own: a resolver as systemd's, and two servers.
const resolver = createSocket('udp4').on('message', (query, from) => {
  const question = query.subarray(12, query.indexOf(0, 12) + 5);
  const wantsIpv4 = question.readUInt16BE(question.length - 4) === 1;
  const header = [...query.subarray(0, 2), 0x81, 0x80, 0, 1, 0, Number(wantsIpv4), 0, 0, 0, 0];
  const loopback = [0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 9, 0, 4, 127, 0, 0, 1];
  resolver.send(Buffer.from([...header, ...question, ...(wantsIpv4 ? loopback : [])]), from.port, from.address);
});
await once(resolver.bind(53, '127.0.0.53'), 'listening');
await once(createServer((socket) => socket.end('by name')).listen(80, '127.0.0.1'), 'listening');
await once(createServer((socket) => socket.end('on ::1')).listen(5173, '::1'), 'listening');

const { home, spec, commands } = JSON.parse(process.argv[2]!);
const terminals = createTerminals({ home, secretVariables: () => [] });
const terminal = terminals.open(spec);
const options = { signal: new AbortController().signal, timeoutSeconds: 30 };
const outputs = [];
for (const command of commands) {
  const first = await terminal.run(command, options);
  outputs.push((first.mayRetry ? await terminal.run(command, options) : first).output);
}
console.log(JSON.stringify({ ...(await terminals.abilities(spec.backend, true)), outputs }));
await terminals[Symbol.asyncDispose]();
process.exit();
