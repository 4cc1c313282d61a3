import { existsSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { ProblemError } from '../../../src-shared/problem';
import { oneLine } from '../../../src-shared/text';
import { loginEnvironmentLoaded } from '../login-environment';
import { findProgram } from '../paths';
import { runProgram } from '../program';
import type { Backend } from '../terminal';

export type ContainerBackend = Exclude<Backend, { kind: 'local' }>;
type EngineKind = ContainerBackend['kind'];

export interface Engine {
  kind: EngineKind;
  file: string;
  /** The arguments of `run` that make the user own the files that a container writes. */
  userArgs: string[];
}

export const ENGINE_NAMES = { docker: 'Docker', podman: 'Podman' } as const;
const REMOVAL_ROUNDS = 10;
const OWNER_LABEL = 'muster.owner';

/** Checks that the engine answers and has the image. It pulls no image, which could take minutes and gigabytes. */
export async function findEngine({ kind, image }: ContainerBackend): Promise<Engine> {
  const name = ENGINE_NAMES[kind];
  const otherwise = "or choose another backend in the project's settings.";
  const file = findProgram(kind);
  if (!file)
    throw new ProblemError(`${name} is not installed, or not on the PATH. Install it, ${otherwise}`, 'project');
  const [info, found] = await Promise.all([
    runProgram({ file, args: kind === 'docker' ? ['info', '--format', '{{.SecurityOptions}}'] : ['version'] }),
    runProgram({ file, args: ['image', 'inspect', '--format', '{{.Id}}', '--', image] }),
  ]);
  if (!info.ok) {
    throw new ProblemError(`${name} does not answer (${oneLine(info.text, 300)}). Start it, ${otherwise}`, 'project');
  }
  if (!found.ok) {
    const cure = `Run \`${kind} pull ${image}\`, or name another image in the project's settings.`;
    throw new ProblemError(`${name} has no image named ${image}. ${cure}`, 'project');
  }
  const writesAsRoot = kind === 'docker' && process.platform === 'linux' && !info.text.includes('rootless');
  return { kind, file, userArgs: writesAsRoot ? ['--user', `${process.getuid?.()}:${process.getgid?.()}`] : [] };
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
    const { ok, text } = await runProgram({ file, args: ['ps', '-aq', '--filter', filter] });
    if (ok && !text) return true;
    // A listing also fails when a container vanishes meanwhile, so only repeated failures count.
    if (!ok && round >= 2) return false;
    if (ok) await runProgram({ file, args: ['rm', '-f', ...text.split(/\s+/)] });
    await delay(round * 50);
  }
  return false;
}

function labelOf(ownerDir: string): string {
  return `${OWNER_LABEL}=${basename(ownerDir)}`;
}
