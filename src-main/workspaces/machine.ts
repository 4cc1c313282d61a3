import type { Isolation } from '../../src-shared/log/runs';
import type { MachineSettings } from '../../src-shared/settings/machines';

/** Another computer, or a cluster, on which workspaces can be made. */
export interface Machine {
  readonly name: string;
  /** Reaches the machine, and says what would confine a terminal there. Throws with the cause if it cannot be used. */
  isolation(network: boolean, signal: AbortSignal): Promise<Isolation>;
}

/** Disposing of the machines ends all that this process has started on any of them. */
export interface Machines extends AsyncDisposable {
  /** Returns the same machine for as long as its settings stay the same. Nothing is reached until it is used. */
  get(name: string, settings: MachineSettings): Machine;
  /** Clears what processes that have died left on any machine. */
  recover(): Promise<void>;
}
