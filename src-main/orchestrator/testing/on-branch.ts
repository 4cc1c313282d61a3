import { join } from 'node:path';
import { namesIn } from '../../worktrees/files';
import { contents, type Files, git, read, write } from '../../worktrees/testing/world';
import { type harness, newChat } from './harness';

type Harness = Awaited<ReturnType<typeof harness>>;

/** Starts a new conversation on a branch. From then on the test may change the repository's `.git`. */
export async function onBranch(h: Harness, name: string, { project = h.dir, ...options } = {}) {
  h.machine.unguard();
  const chat = newChat(h.engine, project);
  const started = await chat.command('branch.start', { name, ...options });
  const { dir } = chat.conversation.project;
  return {
    ...chat,
    started,
    dir,
    read: (path: string) => read(dir, path),
    write: (files: Files) => write(dir, files),
    git: (...args: string[]) => git(dir, ...args).trim(),
  };
}

/** All that a refused command must leave as it was. */
export function stateOf({ dir, home }: Harness) {
  const asked = [['for-each-ref'], ['worktree', 'list'], ['status', '--short']].map((args) => git(dir, ...args));
  return { asked, files: contents(dir), kept: namesIn(join(home, 'branches')) };
}
