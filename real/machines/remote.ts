import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { processes } from '../../src-main/common/testing/processes.ts';
import type { Cluster } from '../../src-main/workspaces/kubernetes/testing/cluster.ts';
import type { Sshd } from '../../src-main/workspaces/ssh/testing/sshd.ts';
import { namesIn } from '../../src-main/worktrees/files.ts';
import type { MachineSettings } from '../../src-shared/settings/machines.ts';

/** What a test needs of another machine, whatever its kind. */
export interface Remote {
  name: string;
  settings: MachineSettings;
  /** The variables that Muster needs to reach it. */
  env: NodeJS.ProcessEnv;
  /** A command that succeeds only on this machine. */
  isHere: string;
  /** Drops Muster's connections, and refuses new ones until the returned function is called. */
  goOffline(): Promise<() => unknown>;
  /** Runs a command there as someone other than Muster would, with the same login or in the same namespace. */
  runAsStranger(command: string): Promise<void>;
  /** Lists all processes, folders, Jobs and pods that Muster could have there. */
  everything(): Promise<string[]>;
  /** Lists the same, but without the connection that a running Muster keeps open between turns. */
  work(): Promise<string[]>;
}

const OF_IDLE_SESSION = /^sshd(-session)?: |\/session\.sh (open|reopen|watch) |^sleep 5$/;

/** Lists the paths in a folder, which may be missing. */
export function pathsIn(folder: string): string[] {
  return namesIn(folder).map((name) => join(folder, name));
}

export function overSsh(sshd: Sshd): Remote {
  const sessions = () => pathsIn(join(sshd.home, '.cache/muster/sessions'));
  const runs = () => sessions().flatMap((session) => pathsIn(join(session, 'runs')));
  const commands = () => sshd.processes().map(({ command }) => command);
  const clients = () => processes().flatMap(({ command }) => (command.includes(sshd.files.config) ? command : []));
  return {
    name: 'box',
    settings: { ...sshd.settings, maxConcurrent: 50 },
    env: {},
    isHere: '[ "$(id -un)" = worker ]',
    async goOffline() {
      await sshd.refuse(true);
      sshd.cut();
      return () => sshd.refuse(false);
    },
    async runAsStranger(command) {
      spawn('ssh', [...sshd.settings.args, sshd.settings.host, command], { stdio: 'ignore' });
    },
    everything: async () => [...sessions(), ...commands(), ...clients()],
    work: async () => [...runs(), ...commands().filter((command) => !OF_IDLE_SESSION.test(command))],
  };
}

export function inCluster(cluster: Cluster): Remote {
  async function everything(): Promise<string[]> {
    const [jobs, pods] = await Promise.all([cluster.jobs(), cluster.pods()]);
    return [...jobs.map((job) => `job/${job.metadata.name}`), ...pods.map((pod) => `pod/${pod.metadata.name}`)];
  }
  return {
    name: 'cluster',
    settings: cluster.settings,
    env: { KUBECONFIG: cluster.kubeconfig },
    isHere: '[ -d /muster/sessions ]',
    async goOffline() {
      const outage = cluster.refuse();
      return () => outage[Symbol.dispose]();
    },
    async runAsStranger(command) {
      const container = { name: 'own', image: cluster.settings.image, command: ['sh', '-c', `${command}; true`] };
      const spec = {
        ttlSecondsAfterFinished: 0,
        template: { spec: { restartPolicy: 'Never', containers: [container] } },
      };
      const job = { apiVersion: 'batch/v1', kind: 'Job', metadata: { name: 'stranger' }, spec };
      await cluster.send(job, 'create', '-f', '-');
    },
    everything,
    work: everything,
  };
}
