import { abortable } from '../../common/abortable';
import { logSwallowed } from '../../common/diagnostics';
import type { HeldNote } from '../leftovers';
import type { Machine, Seat } from '../machine';
import { type Facts, isolationOverSsh } from './facts';
import type { Host } from './host';
import { newSessionId, openSession } from './open-session';
import type { Lease } from './session/greeting';
import { LeaseRanOut } from './session/lost';
import { word } from './session/words';

/** The connection is kept for this long after its last use, so that the next turn finds it warm. */
const IDLE_MS = 5 * 60_000;

export interface SharedOptions {
  name: string;
  host: Host;
  lease: Lease;
  note(this: void, sessionId: string): HeldNote;
}

export interface SharedMachine extends Machine {
  /** Ends the processes of an earlier session, and removes its folder. */
  clear(sessionId: string): Promise<void>;
}

/** A machine on which all workspaces share one connection. An sshd limits both its sign-ins and the sessions of each. */
export function sharedMachine({ name, host, lease, note }: SharedOptions): SharedMachine {
  const closing = new AbortController();
  let current: Promise<Seat> | undefined;
  let facts: Facts | undefined;
  let users = 0;
  let idle: NodeJS.Timeout | undefined;

  const open = async (): Promise<Seat> => {
    const id = newSessionId();
    const held = note(id);
    const seat = await openSession(host, { machine: name, id, lease }, closing.signal).catch((error: unknown) => {
      held.drop();
      throw error;
    });
    const { connection } = seat.session;
    const opening = current;
    let isClosing = false;
    ({ facts } = seat);
    connection.lost.addEventListener('abort', () => {
      if (current === opening) current = undefined;
      if (connection.lost.reason instanceof LeaseRanOut) held.drop();
      else if (!isClosing) held[Symbol.dispose]();
    });
    const close = async (): Promise<void> => {
      using _held = held;
      isClosing = true;
      await seat[Symbol.asyncDispose]();
      if (connection.hasClosedThere) held.drop();
    };
    return { ...seat, [Symbol.asyncDispose]: close };
  };
  const close = async (): Promise<void> => {
    const opened = current;
    current = undefined;
    await (await opened?.catch(() => undefined))?.[Symbol.asyncDispose]();
  };
  const join = async (signal: AbortSignal): Promise<Seat> => {
    closing.signal.throwIfAborted();
    await using use = new AsyncDisposableStack();
    users++;
    clearTimeout(idle);
    use.defer(() => {
      if (--users > 0) return;
      idle = setTimeout(
        () => void close().catch((error: unknown) => logSwallowed('closing a session', error)),
        IDLE_MS,
      );
      idle.unref();
    });
    current ??= open().catch((error: unknown) => {
      current = undefined;
      throw error;
    });
    const seat = await abortable(current, signal);
    const held = use.move();
    return { ...seat, [Symbol.asyncDispose]: () => held.disposeAsync() };
  };

  return {
    name,
    facts: () => facts,
    join: ({ signal }) => join(signal),
    async isolation(network, signal) {
      await using seat = await join(signal);
      await abortable(seat.session.connection.untilUp(), signal);
      return isolationOverSsh(name, seat.facts, network);
    },
    async clear(sessionId) {
      await using seat = await join(closing.signal);
      const folder = word(`${seat.facts.root}/sessions/${sessionId}`);
      await seat.session.run('be cleared', `sh "$session/clear.sh" ${folder} "$(cat "$session/sweep.sh")"`);
    },
    async [Symbol.asyncDispose]() {
      closing.abort();
      clearTimeout(idle);
      await close();
    },
  };
}
