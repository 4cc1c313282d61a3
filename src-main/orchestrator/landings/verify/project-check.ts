import type { Difference, ProjectCheck } from '../../../../src-shared/conversations';
import { onMachine } from '../../../../src-shared/log/machine-words';
import { messageOf } from '../../../../src-shared/problem';
import { cutMiddle, listSome } from '../../../../src-shared/text';
import type { OpenProject, ProjectCommands } from '../../projects/open-project';
import { proposeFor } from '../../projects/proposals/propose';
import type { WorkspaceFactory } from '../../runs/work/workspace-factory';
import { type Trial, tryInFreshCopy } from './fresh-copy';
import { obstacleIn, OUTPUT_KEPT, quoted } from './trial-causes';

interface Uses {
  project: OpenProject;
  factory: WorkspaceFactory;
}

/** Runs the saved set-up and verify commands on the project as it is, in a fresh workspace. Only an abort makes it throw. */
export async function checkProject({ project, factory }: Uses, signal: AbortSignal): Promise<ProjectCheck> {
  const commands = project.commands();
  const failure = (summary: string): ProjectCheck => ({ ok: false, summary, output: '', differences: [] });
  if (!commands) return failure('This project has no verify command to check. Give it one in Settings → Project.');
  const { command } = commands;
  try {
    const tree = await project.folder().snapshot({ signal });
    const change = { base: tree, result: tree };
    const { machine, trial } = await factory.machines.forVerify(signal, async (machine) => ({
      machine,
      trial: await tryInFreshCopy(factory, change, commands, signal, { machine }),
    }));
    const fresh = `a fresh workspace${onMachine(machine?.name)}`;
    const output = cutMiddle(trial.output, OUTPUT_KEPT);
    if (trial.outcome === 'passed')
      return { ok: true, summary: `${quoted(command)} passes in ${fresh}.`, output, differences: [] };
    // The sandbox's causes are listed among the differences.
    const obstacle = obstacleIn({ ...trial, sandboxCauses: [] }, commands);
    const differences = await (machine
      ? differencesOn(machine.name, project, trial)
      : differencesIn(project, trial, commands));
    const failed = `${quoted(command)} fails in ${fresh}, with exit code ${trial.exitCode}. ${
      differences.length > 0
        ? 'If it passes in your checkout, look at what differs.'
        : 'Run it in your checkout. If it fails there too, mend that, since work is held until it passes. If it passes, allow the paths or variables that its output names, under Sandbox in Settings → Project.'
    }`;
    return { ok: false, summary: obstacle?.reason ?? failed, output, differences };
  } catch (error) {
    signal.throwIfAborted();
    return failure(`The commands could not be started: ${messageOf(error)}`);
  }
}

async function differencesOn(machine: string, project: OpenProject, trial: Trial): Promise<Difference[]> {
  const differences: Difference[] = trial.sandboxCauses.map((message) => ({ message }));
  const setup = project.setupCommand() === null ? ((await proposeFor(project))?.setup ?? undefined) : undefined;
  const cure = setup ? ` A set-up command can install the dependencies: \`${setup}\`.` : '';
  const message = `${machine} has its own programs, and gets none of the files that git ignores, such as installed dependencies.${cure}`;
  differences.push({ message, setup });
  if (trial.missing.length > 0) {
    const how =
      'To send a secret, list it in .worktreeinclude, and let other machines have those files in Settings → Project.';
    differences.push({ message: `It also lacks ${listSome(trial.missing)}. ${how}` });
  }
  return differences;
}

async function differencesIn(project: OpenProject, trial: Trial, { setup }: ProjectCommands): Promise<Difference[]> {
  const { backend } = project.confinement('subagent');
  const [offers, proposal, isolation] = await Promise.all([
    project.folder().includeOffers(),
    proposeFor(project),
    project.isolation(),
  ]);
  // The sandbox also names missing files. They are left out here, because they get an entry of their own below.
  const differences: Difference[] = trial.sandboxCauses
    .filter((message) => !trial.missing.some((path) => message.includes(path)))
    .map((message) => ({ message }));
  const include = [...new Set([...trial.missing, ...offers])];
  if (include.length > 0) {
    const message = `The workspace lacks ${listSome(include)}, which git ignores. A file listed in .worktreeinclude is copied into each workspace, and never lands.`;
    differences.push({ message, include });
  }
  if (setup === null && proposal?.needsSetup && proposal.setup) {
    const message = `The project's folder has no installed dependencies to lend. A set-up command can install them: \`${proposal.setup}\`.`;
    differences.push({ message, setup: proposal.setup });
  }
  if (!isolation.network) {
    const message =
      'The workspace has no network. If the commands download anything, run them once in your checkout, or turn on “Network in the sandbox” in Settings → Advanced.';
    differences.push({ message });
  }
  if (backend.kind !== 'local') {
    const message = `The commands ran in a container of the image ${backend.image}, which has none of this computer's programs. Choose an image with the project's tools, or install them in the set-up command.`;
    differences.push({ message });
  }
  return differences;
}
