import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Isolation, Run } from '../../../src-shared/log/runs';
import { LOCAL } from '../../../src-shared/settings/machines';
import { changesFiles } from '../../../src-shared/settings/toolsets';
import { oneLine, plural } from '../../../src-shared/text';
import type { Abilities } from '../../terminals/terminal';
import { VENV_FOLDERS } from '../../worktrees/snapshots/listing';
import type { OpenProject } from '../projects/open-project';

type Line = string | false | null;

const PRIVATE_HOME =
  "The user's toolchains, caches and sibling folders are there. What you write outside the project stays private and is dropped, and their credentials are hidden.";
const MAIN_HOME =
  "Outside the project your terminal can only read. The user's toolchain caches take writes, which stay private, so a global install does not last. Their credentials are hidden.";
const MAIN_READS = "Outside the project your terminal can only read, and the user's credentials are hidden.";
const MAIN_IN_CONTAINER = "Your terminal runs in a container, with the image's tools and not the user's.";
const MAIN_UNCONFINED =
  'Your terminal has no sandbox: whatever it changes outside the project is real, and cannot be undone.';
const OWN_PACKAGES = 'The dependency folders in your copy are your own, so install packages only there.';
const SHARED_PACKAGES =
  "Dependency folders are clones of the user's, or read-only links to them. If an install fails on a link, delete that folder and install afresh.";
const NO_NETWORK = 'The network is off: only packages that the user has already downloaded are there.';

function listed(lines: readonly Line[]): string {
  return lines.flatMap((line) => (line ? [`- ${line}`] : [])).join('\n');
}

function onBranch(branch: string | null): Line {
  return branch !== null && `The git branch is ${JSON.stringify(oneLine(branch, 100))}.`;
}

/** The user activates the environment by habit, but a model that is not told of it concludes that pytest is missing. */
function pythonEnvironment(dir: string): Line {
  const name = VENV_FOLDERS.find((folder) => existsSync(join(dir, folder, 'pyvenv.cfg')));
  if (!name || process.env.VIRTUAL_ENV === join(dir, name)) return null;
  return `The project's Python environment is ${name}, and is not activated.`;
}

/** Tells a subagent what it would otherwise find out by failing. It holds nothing that differs between siblings. */
export async function subagentSurroundings(
  project: OpenProject,
  run: Run,
  branch: () => Promise<string | null>,
): Promise<string> {
  const limit = `You have ${plural(run.timeoutSeconds, 'second')} and ${plural(run.maxSteps, 'step')} in all.`;
  if (run.sealedFiles) return listed([limit]);
  const verify = project.commands()?.command ?? null;
  const setup = project.setupCommand();
  const copy = [
    verify &&
      `Your work must pass \`${verify}\` before it lands. The app runs that in a fresh copy, without what you install or generate.`,
    setup && `\`${setup}\` has been run in your copy.`,
    run.parentId !== null &&
      "Your copy has your parent's changes, but nothing that it installed, or generated in ignored files.",
    run.machine === undefined
      ? "Your copy has the user's uncommitted changes, and their ignored files but for secrets. Changes to those ignored files never land."
      : "Your copy is on another machine. It has the user's uncommitted changes, but not the files that git ignores, such as their installed packages and build output.",
  ];
  return listed([
    onBranch(await branch()),
    ...(changesFiles(run.tools) ? copy : []),
    ...(run.tools.includes('terminal') ? await terminalLines(project, run) : []),
    limit,
  ]);
}

/** Says what keeps a subagent's commands in its copy, and says so plainly where nothing does. */
function confinementLine(kind: Isolation['kind'], { coversHome, mountsBorrowed }: Abilities): string {
  switch (kind) {
    case 'sandbox':
      return coversHome
        ? `Your terminal shows your copy at the project's own path. ${PRIVATE_HOME}`
        : `A sandbox lets commands write only to your copy, their temporary folder and toolchain caches, and hides the user's credentials. ${SHARED_PACKAGES}`;
    case 'container':
      return `Your terminal is a container of your own, with the image's tools. What you write outside your copy is dropped. ${mountsBorrowed ? OWN_PACKAGES : SHARED_PACKAGES}`;
    case 'shared-container':
      return `Your terminal is in a container that others share. Nothing keeps a command out of the user's project or other subagents' copies, so stay in yours. ${OWN_PACKAGES}`;
    case 'none':
      return `There is no sandbox. Whatever a command changes outside your copy, such as a global or conda install, changes the user's machine and cannot be undone. ${OWN_PACKAGES} pip needs a virtual environment in your copy, such as .venv.`;
  }
}

function linesElsewhere({ kind, network }: Isolation): Line[] {
  return [
    "Only your files come back, as you leave them, and no commit, branch or stash. Any git in your terminal has one commit, of the files as you got them. git_read has the user's history.",
    kind === 'sandbox' &&
      'A sandbox lets commands write only to your copy, /tmp and toolchain caches, and hides credentials.',
    kind === 'container' && "Your terminal is a container of your own, with the image's tools.",
    kind === 'none' &&
      'There is no sandbox. Whatever a command changes outside your copy, such as a global install, changes that machine and cannot be undone.',
    network
      ? "The network is on, but the user's own computer and its services are not there."
      : 'The network is off, and each shell has a loopback of its own.',
    kind !== 'container' &&
      'Ports are shared with others on that machine, so serve only on the one in the variable PORT.',
  ];
}

async function terminalLines(project: OpenProject, { isolation, machine }: Run): Promise<Line[]> {
  if (isolation && machine !== undefined) return linesElsewhere(isolation);
  const { backend, network } = project.confinement('subagent');
  const abilities = await project.abilities('subagent');
  const { kind } = isolation ?? (await project.isolation());
  const isOnline = isolation?.network ?? network;
  return [
    'Your git has no remotes, so it cannot fetch or push.',
    "Your change is your files as you leave them. git stash, restore, reset, clean and switch also remove the user's uncommitted work, so put it back before you finish.",
    existsSync(join(project.dir, '.gitmodules')) && 'Submodules are there as plain folders, and need no update.',
    pythonEnvironment(project.dir),
    confinementLine(kind, abilities),
    isOnline
      ? `The network is on${backend.kind === 'local' ? ", and the user's services on localhost can be reached" : ''}.`
      : NO_NETWORK,
    abilities.ownPorts
      ? 'No other subagent shares your ports.'
      : 'Ports are shared with the user and other subagents, so serve only on the one in the variable PORT. What answers on another is not your code.',
  ];
}

async function mainConfinement(project: OpenProject): Promise<string> {
  const { backend } = project.confinement('main');
  if (backend.kind !== 'local') return MAIN_IN_CONTAINER;
  if (!backend.sandbox || (await project.isolation()).kind === 'none') return MAIN_UNCONFINED;
  return (await project.abilities('main')).coversHome ? MAIN_HOME : MAIN_READS;
}

export async function mainSurroundings(project: OpenProject): Promise<string> {
  const settings = project.settings();
  const verify = project.commands()?.command;
  const { network } = settings.sandbox;
  const [branch, confinement] = await Promise.all([
    project.isScratch ? null : project.folder().branch(),
    // A terminal that cannot start says why at its first command, and must not stop a chat.
    mainConfinement(project).catch(() => null),
  ]);
  return listed([
    onBranch(branch),
    project.dir !== project.path &&
      `The folder is this conversation's own git worktree. Stay on its branch, and leave the user's checkout at ${project.path} alone: they bring the work there themselves.`,
    verify
      ? `Subagents' work must pass \`${verify}\` before it lands. Your own changes are not checked, so run it yourself.`
      : !project.isScratch &&
        "The project has no verify command, so nothing checks subagents' work but their own tests.",
    pythonEnvironment(project.dir),
    confinement,
    !network && `Sandboxed terminals have no network, only the packages that the user has already downloaded.`,
    project.ownSettings().machines.some((name) => name !== LOCAL) &&
      'Subagents may work on other machines, which have none of the files that git ignores, nor anything outside the project.',
    `A subagent has at most ${plural(settings.delegation.timeoutSeconds, 'second')}.`,
  ]);
}
