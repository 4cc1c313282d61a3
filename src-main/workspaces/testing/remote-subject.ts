import { onTestFinished } from 'vitest';
import type { MachineSettings } from '../../../src-shared/settings/machines';
import { SANDBOXED } from '../../terminals/testing/fixture';
import { createMachines } from '../machines';
import type { Lease } from '../remote/session/greeting';
import { remoteWorkspace } from '../remote/workspace';
import { committedProject } from './local-subject';

/** Makes a project whose workspaces are on another machine. Each `open` starts one from the project as it is then. */
export function remoteProject(settings: MachineSettings, files: Record<string, string>, lease?: Lease) {
  const { home, dir, project } = committedProject(SANDBOXED, files);
  const machines = createMachines({ home, lease });
  const machine = machines.get('box', settings);
  const opened = new AsyncDisposableStack();
  opened.use(machines);
  onTestFinished(() => opened.disposeAsync());

  async function open({ network = false, hasIncluded = false, signal = new AbortController().signal } = {}) {
    const base = await project.snapshot();
    const worktree = opened.use(await project.checkout(base, { link: true, mirror: { hasIncluded } }));
    const { promise: lost, resolve: onLost } = Promise.withResolvers<Error>();
    const links: boolean[] = [];
    const workspace = await remoteWorkspace(machine, worktree, {
      tree: base,
      ignoredGiven: () => worktree.shipping.ignoredGiven,
      project: dir,
      dir,
      platform: process.platform,
      network,
      allowed: { readable: [], writable: [], variables: [] },
      hidden: ['~/.own-agent'],
      signal,
      onLost,
      runId: null,
      deadlineSeconds: 600,
      onWaiting() {},
      onLink: (isUp) => links.push(isUp),
    });
    opened.use(workspace);
    const changedIn = async (result: string) => (await project.files({ base, result })).map(({ path }) => path);
    return { workspace, worktree, base, project: dir, home, changedIn, lost, links };
  }
  return { open, dir, home, folder: project, machine, close: () => opened.disposeAsync() };
}

export function remoteSubject(settings: () => MachineSettings) {
  return (files: Record<string, string>, options?: { network: boolean }) =>
    remoteProject(settings(), files).open(options);
}
