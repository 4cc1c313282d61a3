import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { createAgentLibrary } from '../library';

export const SHIPPED = join(import.meta.dirname, '../../../agents');

export function definition(header: string, body = 'Do the work.') {
  return `---\ndescription: Helps.\n${header}\n---\n${body}\n`;
}

/** A home, a project and a folder of built-ins, all empty and in the user's home `root`. `open` starts the app again. */
export function newHome() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'muster-agents-')));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  const [home, project, shipped] = [join(root, '.app'), join(root, 'project'), join(root, 'shipped')];
  mkdirSync(project);
  mkdirSync(shipped);
  const settings = { homeFolders: true };
  const userHome = () => (settings.homeFolders ? root : null);
  const open = (builtInDir = shipped) => createAgentLibrary({ home, builtInDir, userDir: root, userHome });
  const library = open();
  return { root, home, project, shipped, settings, open, library, dir: join(home, 'agent', 'agents') };
}
