import type { Launcher, LaunchRequest } from './launcher';
import { findInstalled } from './outside/installed';
import { startPiped } from './piped-process';
import type { SpawnedProgram } from './program';
import { despiteVanishingMounts } from './sandboxes/vanishing-mounts';
import { newMark } from './shells/process-marks';
import type { PipedProcess } from './terminal';

const IN_IMAGE = "Install it in the container's image, or choose the local backend in Settings → Project.";

/** Finds a program, and starts it on pipes with a terminal's launcher. */
export async function spawnProgram(
  launcher: Launcher,
  context: Omit<LaunchRequest, 'mark'>,
  program: SpawnedProgram,
): Promise<PipedProcess> {
  const { backend, allowed } = context.spec;
  const found = program.whenMissing && backend.kind === 'local' ? findInstalled(program, context) : { program };
  // The server that offers Muster's tools to an agent may be younger than the run's network.
  if (program.state) await launcher.reachNewPorts?.();
  const isGiven = (name: string): boolean => !program.withheld?.includes(name) || !!allowed?.variables.includes(name);
  const whenMissing = program.whenMissing && (backend.kind === 'local' ? program.whenMissing : IN_IMAGE);
  return despiteVanishingMounts(async () => {
    const launch = await launcher.launch({ ...context, ...found, mark: newMark() });
    const env = Object.fromEntries(Object.entries(launch.env ?? {}).filter(([name]) => isGiven(name)));
    return startPiped({ ...launch, env }, { file: program.file, whenMissing }, context.platform);
  });
}
