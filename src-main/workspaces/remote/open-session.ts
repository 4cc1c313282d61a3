import { randomInt } from 'node:crypto';
import { abortable } from '../../common/abortable';
import driver from '../../terminals/shells/driver.sh?raw';
import type { Seat } from '../machine';
import { findFacts } from './facts';
import { BEAT_SECONDS, type Host, LEASE_SECONDS, sessionFolder } from './host';
import { CONFINE_SCRIPT } from './programs/launch';
import { Connection } from './session/connection';
import type { Lease } from './session/greeting';
import { Session } from './session/session';
import patch from './sync/patch.sh?raw';
import trees from './sync/trees.sh?raw';
import worker from './sync/worker.sh?raw';

export const USUAL_LEASE: Lease = { beatSeconds: BEAT_SECONDS, seconds: LEASE_SECONDS };

export interface Opening {
  machine: string;
  id: string;
  lease: Lease;
  /** The folders of a pod. Without them, Muster's folder is in the user's cache folder. */
  pod?: { root: string; cache: string };
}

export function newSessionId(): string {
  return String(randomInt(1e9, 1e10));
}

/** Opens a session on a host. Disposing of the result ends all of the session's processes, and removes its folder. */
export async function openSession(
  host: Host,
  { machine, id, lease, pod }: Opening,
  signal: AbortSignal,
): Promise<Seat> {
  const scripts = {
    'driver.sh': driver,
    'worker.sh': worker,
    'patch.sh': patch,
    'trees.sh': trees,
    ...(!pod && { 'confine.sh': CONFINE_SCRIPT }),
  };
  await using owned = new AsyncDisposableStack();
  const connection = owned.use(
    await Connection.open(machine, host, { id, root: pod?.root ?? null, lease, scripts }, signal),
  );
  const session = new Session(connection, id);
  const facts = await abortable(findFacts(session, pod?.cache ?? null), signal);
  const held = owned.move();
  return { session, facts, folder: sessionFolder(facts.root, id), [Symbol.asyncDispose]: () => held.disposeAsync() };
}
