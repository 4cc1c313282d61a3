import { PassThrough, Readable, Writable } from 'node:stream';
import type { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { messageOf, ProblemError } from '../../../src-shared/problem';
import { abortable } from '../../common/abortable';
import { BOOTSTRAP, type Link } from '../remote/host';
import type { Api } from './api';
import { loadLibrary } from './library';

const [STDIN, STDOUT, STDERR, STATUS, CLOSE] = [0, 1, 2, 3, 255];
const HANDSHAKE_MS = 15_000;
/** The API server refuses very large messages. */
const MESSAGE_BYTES = 1 << 20;
const STDERR_CHARACTERS = 1000;
/** containerd ends a command's input when either of its outputs closes, so an outer shell holds both open. */
const COMMAND = ['sh', '-c', 'sh -c "$0"; exit $?', BOOTSTRAP];

/** This is the part of a `ws` socket that a link uses. The client ships no types for it. */
interface Socket {
  protocol: string;
  send(data: Buffer, done: () => void): void;
  pause(): void;
  resume(): void;
  terminate(): void;
  on(event: 'close', listener: () => void): void;
}

/** Starts `sh -c BOOTSTRAP` in a pod. The client's own `Exec` has no flow control, and cannot be aborted. */
export async function exec(api: Api, pod: string, container: string, signal: AbortSignal): Promise<Link> {
  const ended = Promise.withResolvers<string>();
  let socket: Socket | undefined;
  let [complaint, outcome] = ['', ''];
  let isOver = false;
  const output = new Readable({ read: () => socket?.resume() });
  const end = (): void => {
    if (isOver) return;
    isOver = true;
    socket?.terminate();
    output.push(null);
    ended.resolve(describeEnd(outcome, complaint.trim()));
  };

  const query = new URLSearchParams({ container, stdin: 'true', stdout: 'true', stderr: 'true', tty: 'false' });
  for (const word of COMMAND) query.append('command', word);
  const opened = await openSocket(api, `${api.pods}/${pod}/exec?${query}`, signal, (channel, data) => {
    if (isOver || data.length === 0) return;
    if (channel === STDOUT && !output.push(data)) socket?.pause();
    if (channel === STDERR) complaint = (complaint + data.toString()).slice(-STDERR_CHARACTERS);
    if (channel === STATUS) outcome += data.toString();
  });
  socket = opened;
  opened.on('close', end);

  // What is written after the end is dropped without an error, since `ended` tells of that.
  const send = (...parts: Buffer[]): Promise<void> =>
    new Promise((resolve) => (isOver ? resolve() : opened.send(Buffer.concat(parts), () => resolve())));
  const input = new Writable({
    writev(chunks: { chunk: Buffer }[], done) {
      const data = Buffer.concat(chunks.map(({ chunk }) => chunk));
      const sent: Promise<void>[] = [];
      for (let at = 0; at < data.length; at += MESSAGE_BYTES)
        sent.push(send(Buffer.of(STDIN), data.subarray(at, at + MESSAGE_BYTES)));
      void Promise.all(sent).then(() => done());
    },
    final(done) {
      // Before Kubernetes 1.30, the only way to end the input is to close the socket.
      if (opened.protocol === 'v5.channel.k8s.io') void send(Buffer.of(CLOSE, STDIN));
      else end();
      done();
    },
  }).on('error', () => {});
  return { input, output, ended: ended.promise, [Symbol.dispose]: end };
}

async function openSocket(
  api: Api,
  path: string,
  signal: AbortSignal,
  receive: (channel: number, data: Buffer) => void,
): Promise<Socket> {
  const { server, options } = await abortable(api.credentials.get(), signal);
  const { WebSocketHandler } = await loadLibrary();
  signal.throwIfAborted();
  // The signal must end only the handshake, and not the link that outlasts it.
  const handshake = new AbortController();
  const abort = (): void => handshake.abort();
  signal.addEventListener('abort', abort);
  const config: Pick<KubeConfig, 'getCurrentCluster' | 'applyToHTTPSOptions'> = {
    getCurrentCluster: () => ({ name: server, server, skipTLSVerify: false }),
    applyToHTTPSOptions: async (target: object) =>
      void Object.assign(target, options, { signal: handshake.signal, handshakeTimeout: HANDSHAKE_MS }),
  };
  // Without these, the handler would open this process's own standard streams, and close them when the server says so.
  const streams = { stdin: new PassThrough(), stdout: new PassThrough(), stderr: new PassThrough() };
  const handler = new WebSocketHandler(config as KubeConfig, undefined, streams);
  try {
    return (await handler.connect(path, null, (channel, data) => (receive(channel, data), true))) as Socket;
  } catch (event) {
    signal.throwIfAborted();
    const reason = messageOf(event instanceof Object && 'error' in event ? event.error : event);
    if (reason.endsWith(': 401')) api.credentials.forget();
    const cure = reason.endsWith(': 403')
      ? 'Ask for the rights to get and create pods/exec.'
      : 'Check that the cluster can be reached, and that kubectl exec works.';
    throw new ProblemError(`A shell cannot be started in the pod (${reason}). ${cure}`, 'machines');
  } finally {
    signal.removeEventListener('abort', abort);
  }
}

function describeEnd(outcome: string, complaint: string): string {
  if (!outcome) return 'The connection to the pod was lost.';
  const code = /"reason":"ExitCode","message":"(\d+)"/.exec(outcome)?.[1];
  const detail = complaint || (code ? '' : /"message":"((?:[^"\\]|\\.)*)"/.exec(outcome)?.[1]);
  return `The shell in the pod ended${code ? ` with exit code ${code}` : ''}${detail ? `: ${detail}` : '.'}`;
}
