import { randomBytes } from 'node:crypto';
import type { MachineSettings, SshSettings } from '../../src-shared/settings/machines';
import { abortable } from '../common/abortable';
import { openPods } from './kubernetes/open-pods';
import { type HeldNote, Leftovers, type Note } from './leftovers';
import type { Machine, Machines } from './machine';
import { USUAL_LEASE } from './remote/open-session';
import { podMachine } from './remote/pod-machine';
import type { Lease } from './remote/session/greeting';
import { type SharedMachine, sharedMachine } from './remote/shared-machine';
import { sshHost } from './ssh/ssh-host';

/** A command that ends soon after its start waits this long for the clearing of other machines. */
const RECOVERY_MS = 5000;

interface MachinesOptions {
  home: string;
  /** Names the environment variables that hold providers' keys. */
  secretVariables?: () => string[];
  lease?: Lease;
}

export function createMachines({ home, secretVariables, lease = USUAL_LEASE }: MachinesOptions): Machines {
  const leftovers = new Leftovers(home);
  const owner = randomBytes(8).toString('hex');
  const machines = new Map<string, Machine>();
  let recovery: Promise<unknown> = Promise.resolve();

  const overSsh = (name: string, settings: SshSettings): SharedMachine =>
    sharedMachine({
      name,
      host: sshHost(settings, secretVariables),
      lease,
      note: (id) => leftovers.note({ name, settings, id }),
    });
  const make = (name: string, settings: MachineSettings): Machine => {
    if (settings.kind === 'ssh') return overSsh(name, settings);
    // Two machines may be one namespace, and each deletes all of its owner's Jobs when it closes.
    const id = `${owner}${machines.size}`;
    const note = (): HeldNote => leftovers.note({ name, settings, id });
    return podMachine({ name, image: settings.image, pods: openPods(settings, id), owner: id, lease, note });
  };
  const clear = async ({ name, settings, id }: Note): Promise<void> => {
    if (settings.kind === 'ssh') {
      await using machine = overSsh(name, settings);
      machines.set(`clearing ${id}`, machine);
      await machine.clear(id);
    } else {
      await using pods = openPods(settings, owner);
      await pods.clear(id);
    }
  };

  return {
    get(name, settings) {
      // The number of places is the orchestrator's concern, and a change of it needs no new connection.
      const key = JSON.stringify([name, { ...settings, maxConcurrent: null }]);
      const machine = machines.get(key) ?? make(name, settings);
      machines.set(key, machine);
      return machine;
    },
    recover() {
      recovery = recovery.then(() => leftovers.clearDead(clear));
    },
    async [Symbol.asyncDispose]() {
      await Promise.allSettled([abortable(recovery, AbortSignal.timeout(RECOVERY_MS))]);
      await Promise.allSettled([...machines.values()].map((machine) => machine[Symbol.asyncDispose]()));
    },
  };
}
