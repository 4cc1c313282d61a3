import type { MachineSettings } from '../../../src-shared/settings/machines';

/** Says on one line where a machine is. */
export function describeMachine(machine: MachineSettings): string {
  const where =
    machine.kind === 'ssh'
      ? ['SSH', machine.host]
      : ['Kubernetes', [machine.context, machine.namespace].filter(Boolean).join('/'), machine.image];
  return where.join(' · ');
}
