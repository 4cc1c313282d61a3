import type { Isolation } from '../../src-shared/log/runs';
import type { MachineSettings } from '../../src-shared/settings/machines';
import type { PodRequest } from './kubernetes/pods';
import type { Facts } from './remote/facts';
import type { Session } from './remote/session/session';

export interface SeatRequest extends Omit<PodRequest, 'sessionId'> {
  /** How long a pod may wait, where what it waits for may be the pod of the run that waits for it. */
  patienceSeconds?: number | undefined;
}

/** One workspace's use of a machine: its share of the connection over SSH, or its pod. */
export interface Seat extends AsyncDisposable {
  session: Session;
  facts: Facts;
  /** The session's folder on the machine. */
  folder: string;
}

/** Another computer, or a cluster, on which workspaces can be made. */
export interface Machine extends AsyncDisposable {
  readonly name: string;
  /** Reaches the machine, and says what would confine a terminal there. Throws with the cause if it cannot be used. */
  isolation(network: boolean, signal: AbortSignal): Promise<Isolation>;
  /** Returns what is known of the machine's system, which for a cluster is nothing until a pod runs. */
  facts(): Facts | undefined;
  join(request: SeatRequest): Promise<Seat>;
}

/** Disposing of the machines ends all that this process has started on any of them. */
export interface Machines extends AsyncDisposable {
  /** Returns the same machine for as long as its settings stay the same. Nothing is reached until it is used. */
  get(name: string, settings: MachineSettings): Machine;
  /** Begins to clear what processes that have died left on any machine. It does not wait for the machines. */
  recover(): void;
}
