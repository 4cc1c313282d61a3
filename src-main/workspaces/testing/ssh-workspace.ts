import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { run } from '../../terminals/testing/fixture';
import type { Lease } from '../remote/session/greeting';
import { remoteProject } from './remote-subject';

const reach = { only: null };
const { signal } = new AbortController();

type Options = Parameters<ReturnType<typeof remoteProject>['open']>[0] & { lease?: Lease };

/** Opens a workspace on a test's sshd, with short ways to do what tools do. Each of those is one tool call. */
export async function sshWorkspace(server, files: Record<string, string> = {}, { lease, ...options }: Options = {}) {
  const project = remoteProject(server.settings, files, lease);
  return { ...project, ...(await openIn(project, options)) };
}

export async function openIn(project: ReturnType<typeof remoteProject>, options = {}) {
  const opened = await project.open(options);
  const { workspace, changedIn } = opened;
  const terminal = await workspace.terminal();
  return {
    ...opened,
    terminal,
    run: (command: string, rest = {}) => run(terminal, command, rest),
    output: async (command: string) => (await run(terminal, command)).output,
    read: async (path: string) => {
      const { content } = await (await workspace.files()).read({ path, purpose: 'read', reach, length: 2 ** 24 });
      return content && Buffer.from(content.bytes).toString();
    },
    write: async (path: string, text: string | Buffer) =>
      (await workspace.files()).write({ path, approved: path, bytes: Buffer.from(text), reach }),
    list: async (pattern: string) =>
      (await (await workspace.files()).list({ pattern, limit: 9999, reach }, signal)).paths,
    capture: async (written: string[] = []) => {
      const captured = await workspace.capture(written);
      return { ...captured, changed: await changedIn(captured.tree) };
    },
  };
}

export function sessionsOn(server): string[] {
  const dir = join(server.home, '.cache/muster/sessions');
  return existsSync(dir) ? readdirSync(dir).map((name) => join(dir, name)) : [];
}
