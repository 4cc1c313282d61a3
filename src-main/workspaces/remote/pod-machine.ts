import { ProblemError } from '../../../src-shared/problem';
import { plural } from '../../../src-shared/text';
import { awakeTimeout } from '../../common/suspension';
import type { Pods } from '../kubernetes/pods';
import type { HeldNote } from '../leftovers';
import type { Machine, SeatRequest } from '../machine';
import { isolationInPod } from './facts';
import { type Host, POD_CACHE, POD_ROOT } from './host';
import { newSessionId, openSession } from './open-session';
import type { Lease } from './session/greeting';

export interface PodOptions {
  name: string;
  image: string;
  pods: Pods;
  /** The owner in the labels of the Jobs. */
  owner: string;
  lease: Lease;
  note(this: void): HeldNote;
}

async function startPod(pods: Pods, sessionId: string, request: SeatRequest): Promise<Host> {
  const { runId, deadlineSeconds, patienceSeconds } = request;
  const patience = new AbortController();
  let cause = '';
  const giveUp = (): void => {
    const cure = 'A subagent keeps its pod while it waits for its children, so the cluster needs room for theirs too.';
    const message = `No pod started within ${plural(patienceSeconds ?? 0, 'second')} (${cause}). ${cure}`;
    patience.abort(new ProblemError(message, 'machines'));
  };
  using _timer = patienceSeconds === undefined ? null : awakeTimeout(giveUp, patienceSeconds * 1000);
  const onWaiting = (words: string): void => request.onWaiting((cause = words));
  const signal = AbortSignal.any([request.signal, patience.signal]);
  return await pods.start({ sessionId, runId, deadlineSeconds, onWaiting, signal });
}

/** A cluster, on which each workspace has a pod and a session of its own. */
export function podMachine({ name, image, pods, owner, lease, note }: PodOptions): Machine {
  let held: HeldNote | undefined;
  return {
    name,
    facts: () => undefined,
    async isolation(network, signal) {
      await pods.requireUsable(signal);
      return isolationInPod(name, image, network);
    },
    async join(request) {
      const { onWaiting, signal } = request;
      held ??= note();
      const id = newSessionId();
      await using owned = new AsyncDisposableStack();
      const host = owned.use(await startPod(pods, id, request));
      onWaiting('Sending the project to its pod');
      const pod = { root: POD_ROOT, cache: POD_CACHE };
      const seat = await openSession(host, { machine: name, id, lease, pod }, signal);
      // Deleting the pod ends all that is in it.
      owned.defer(() => seat.session.connection.abandon());
      const kept = owned.move();
      return { ...seat, [Symbol.asyncDispose]: () => kept.disposeAsync() };
    },
    async [Symbol.asyncDispose]() {
      using _held = held;
      await using _pods = pods;
      // If the cluster cannot be reached, the note stays for the next start.
      if (held) await pods.clear(owner).then(held.drop, () => {});
    },
  };
}
