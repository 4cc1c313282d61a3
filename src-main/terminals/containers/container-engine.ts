import { existsSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { ProblemError } from '../../../src-shared/problem';
import { oneLine } from '../../../src-shared/text';
import type { Platform } from '../../common/platform';
import { ownEnvironment } from '../environment';
import { loginEnvironmentLoaded, userEnvironment } from '../login-environment';
import { findProgram } from '../paths';
import { runProgram } from '../program';
import type { Backend } from '../terminal';
import type { Ownership } from './container-user';

export type ContainerBackend = Exclude<Backend, { kind: 'local' }>;
type EngineKind = ContainerBackend['kind'];

export interface Engine {
  kind: EngineKind;
  file: string;
  ownership: Ownership;
}

export const ENGINE_NAMES = { docker: 'Docker', podman: 'Podman' } as const;
const REMOVAL_ROUNDS = 10;
const OWNER_LABEL = 'muster.owner';

/** Checks that the engine answers and has the image. It pulls no image, which could take minutes and gigabytes. */
export async function findEngine({ kind, image }: ContainerBackend, platform: Platform): Promise<Engine> {
  const name = ENGINE_NAMES[kind];
  const otherwise = "or choose another backend in the project's settings.";
  const file = findProgram(kind);
  if (!file)
    throw new ProblemError(`${name} is not installed, or not on the PATH. Install it, ${otherwise}`, 'project');
  const [info, found] = await Promise.all([
    ask(file, ...(kind === 'docker' ? ['info', '--format', '{{json .}}'] : ['version'])),
    ask(file, 'image', 'inspect', '--format', '{{.Config.User}}', '--', image),
  ]);
  // Older versions of Docker report success when only the daemon has failed to answer.
  const complaint = info.ok ? /"ServerErrors":\["(.+?)"\]/.exec(info.text)?.[1] : info.text;
  if (complaint) {
    const isShutOut = kind === 'docker' && platform === 'linux' && /permission denied/i.test(complaint);
    const cure = isShutOut ? 'Add yourself to the group docker and log in again' : 'Start it';
    throw new ProblemError(`${name} does not answer (${oneLine(complaint, 300)}). ${cure}, ${otherwise}`, 'project');
  }
  if (info.text.includes('"OSType":"windows"'))
    throw new ProblemError(`${name} runs Windows containers. Switch it to Linux containers, ${otherwise}`, 'project');
  if (!found.ok) {
    const cure = `Run \`${kind} pull ${image}\`, or name another image in the project's settings.`;
    throw new ProblemError(`${name} has no image named ${image}. ${cure}`, 'project');
  }
  const ids = platform === 'linux' ? { uid: process.getuid?.() ?? 0, gid: process.getgid?.() ?? 0 } : null;
  return { kind, file, ownership: { info: kind === 'docker' ? info.text : '', imageUser: found.text, ids } };
}

/** The login shell's variables may say which daemon is meant, as DOCKER_HOST does for Colima. */
function ask(file: string, ...args: string[]): ReturnType<typeof runProgram> {
  return runProgram({ file, args, env: ownEnvironment(userEnvironment()) });
}

/** Records in the owner's folder that this engine is in use. Returns the label by which recovery finds containers. */
export function claimLabel(ownerDir: string, kind: EngineKind): string {
  writeFileSync(join(ownerDir, `uses-${kind}`), '');
  return labelOf(ownerDir);
}

/** Returns false if an engine could not be asked, and so may still hold some of the owner's containers. */
export async function removeContainersOf(ownerDir: string): Promise<boolean> {
  let removed = true;
  for (const kind of Object.keys(ENGINE_NAMES).filter((name) => existsSync(join(ownerDir, `uses-${name}`)))) {
    await loginEnvironmentLoaded();
    if (!(await removeContainers(findProgram(kind) ?? kind, `label=${labelOf(ownerDir)}`))) removed = false;
  }
  return removed;
}

/**
 * Removes the matching containers, and returns true once the engine lists none. It repeats, because a removal can
 * return early, or fail, when the container is already removing itself.
 */
export async function removeContainers(file: string, filter: string): Promise<boolean> {
  for (let round = 0; round < REMOVAL_ROUNDS; round++) {
    const { ok, text } = await ask(file, 'ps', '-aq', '--filter', filter);
    if (ok && !text) return true;
    // A listing also fails when a container vanishes meanwhile, so only repeated failures count.
    if (!ok && round >= 2) return false;
    if (ok) await ask(file, 'rm', '-f', ...text.split(/\s+/));
    await delay(round * 50);
  }
  return false;
}

function labelOf(ownerDir: string): string {
  return `${OWNER_LABEL}=${basename(ownerDir)}`;
}
