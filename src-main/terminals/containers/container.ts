import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { ProblemError } from '../../../src-shared/problem';
import { oneLine } from '../../../src-shared/text';
import type { Platform } from '../../common/platform';
import type { LaunchRequest } from '../launcher';
import { claimLabel, ENGINE_NAMES, removeContainers, type ContainerBackend, type Engine } from './container-engine';
import { containerUser } from './container-user';
import { insidePath } from './inside-paths';

const DEADLINE_MS = 60_000;

/** The container's process 1 reaps orphans and waits for the end of its input, which comes when the app dies. */
const KEEPER = 'echo ready; exec 3<&0; while :; do cat <&3 >/dev/null && exit; done';

/** How the engines say that a folder of this machine is not in theirs. */
const NOT_SHARED = /mounts denied|is not shared|bind source path does not exist|\bstatfs |unsupported UNC path/i;

export interface Volume {
  access: 'read' | 'write' | 'overlay';
  source: string;
  target: string;
}

export interface Container extends AsyncDisposable {
  readonly name: string;
  readonly running: boolean;
  /** Whether the image may have no home folder for the user who runs the commands. */
  readonly lacksHome: boolean;
}

export async function startContainer(
  engine: Engine,
  backend: ContainerBackend,
  { platform, spec, folder, environment: env }: LaunchRequest,
  volumes: readonly Volume[],
): Promise<Container> {
  const label = claimLabel(folder.owner, engine.kind);
  const name = `muster-${randomBytes(6).toString('hex')}`;
  const user = containerUser(engine.ownership, backend.args);
  const args = [
    ['run', '--rm', '--interactive', '--pull=never', '--name', name, '--label', label, '--stop-timeout', '0'],
    // SELinux labels are turned off, because the only other way to satisfy SELinux is to relabel the user's files.
    ['--security-opt', 'label=disable', ...user.args, ...backend.args],
    spec.network || turnsNetworkOff(backend.args) ? [] : ['--network', 'none'],
    volumes.flatMap((volume) => volumeArguments(platform, volume)),
    ['--entrypoint', 'sh', '--', backend.image, '-c', KEEPER],
  ].flat();
  const client = spawn(engine.file, args, { env, detached: platform !== 'win32', windowsHide: true });
  let running = true;
  let complaint = '';
  client.stderr.on('data', (chunk: Buffer) => (complaint = (complaint + chunk.toString()).slice(-2000)));
  client.on('error', (error) => (complaint = error.message));
  client.stdin.on('error', () => undefined);
  const closed = new Promise<false>((resolve) => client.on('close', () => resolve((running = false))));
  const container: Container = {
    name,
    lacksHome: user.isStranger,
    get running() {
      return running;
    },
    async [Symbol.asyncDispose]() {
      client.stdin.end();
      await removeContainers(engine.file, `name=${name}`);
      client.kill('SIGKILL');
      await closed;
    },
  };

  const ready = Promise.withResolvers<boolean>();
  using _timer = setTimeout(ready.resolve, DEADLINE_MS, false);
  client.stdout.on('data', () => ready.resolve(true));
  if (await Promise.race([ready.promise, closed])) return container;
  await container[Symbol.asyncDispose]();
  throw new ProblemError(
    `${ENGINE_NAMES[engine.kind]} could not start ${backend.image}: ${oneLine(complaint, 500) || 'it did not answer'}. ` +
      cureFor(complaint, platform),
    'project',
  );
}

function cureFor(complaint: string, platform: Platform): string {
  if (!NOT_SHARED.test(complaint))
    return "Check the image, which needs `sh`, and the container arguments in the project's settings.";
  const cure =
    platform === 'win32'
      ? 'Keep the project on a local drive, or run Muster in WSL for a project that is there.'
      : "Share it in Docker Desktop's Settings → Resources → File sharing, or as a volume of the engine's virtual machine.";
  return `The engine cannot see that folder of this machine. ${cure}`;
}

/** Whether the user's own arguments turn the network off. The engines refuse to be told so twice. */
function turnsNetworkOff(args: readonly string[]): boolean {
  return /(^| )--net(work)?[= ]none( |$)/.test(args.join(' '));
}

function volumeArguments(platform: Platform, { access, source, target }: Volume): string[] {
  if (access === 'overlay') return ['--volume', `${source}:${target}:O`];
  // The value of --mount is a line of CSV, so it can hold any path. The value of --volume cannot.
  const fields = [
    'type=bind',
    `source=${source}`,
    `target=${insidePath(platform, target)}`,
    ...(access === 'read' ? ['readonly'] : []),
  ];
  return [
    '--mount',
    fields.map((field) => (/[",\n]/.test(field) ? `"${field.replaceAll('"', '""')}"` : field)).join(','),
  ];
}
