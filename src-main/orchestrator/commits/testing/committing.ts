import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import type { Answer, ModelRequest, Script } from '../../../../e2e/model-server/server';
import type { CommitOutcome, CommitPreview } from '../../../../src-shared/commits';
import { type Files, git, write } from '../../../worktrees/testing/world';
import { delegates, goalOf, harness, isMain, newChat, writes } from '../../testing/harness';

export const isDraft = (request: ModelRequest) => request.system.startsWith('You write the message of a git commit');

/** A repository of the user's with an identity, and agents that do whatever the test tells them next. */
export async function committing(
  files?: Files,
  draft: Script = (request) => `Draft of ${/Asked: (.*)/.exec(request.first)?.[1]}`,
  options = {},
) {
  let steps: Answer[] = [];
  const tasks = new Map<string, Answer[]>();
  const h = await harness(
    (request) => {
      if (isDraft(request)) return draft(request);
      return (isMain(request) ? steps : tasks.get(goalOf(request)))?.shift() ?? 'Done.';
    },
    { files, ...options },
  );
  h.machine.unguard();
  write(h.machine.user, { '.gitconfig': '[user]\nname = Ada\nemail = ada@example.com\n[maintenance]\nauto = false\n' });

  /** Drives one conversation, in a folder of the repository. */
  const tools = (chat: ReturnType<typeof newChat>, dir: string) => {
    /** Has the main agent make these calls, as one turn. */
    const main = (text: string, ...calls: Answer[]) => {
      steps = calls;
      return chat.turn(text);
    };
    const writing = (written: Record<string, string>) =>
      Object.entries(written).map(([path, text]) => writes(path, text));
    const preview = (includes: string[] = []) => chat.command('commit.preview', { includes }) as Promise<CommitPreview>;
    const make = (request: object) =>
      chat.command('commit.make', { includes: [], ...request }) as Promise<CommitOutcome>;
    return {
      ...chat,
      main,
      preview,
      make,
      edits: (text: string, written: Record<string, string>) => main(text, ...writing(written)),
      /** Has a subagent write these files, or make these calls, and land its work. */
      lands(goal: string, work: Record<string, string> | Answer[]) {
        tasks.set(goal, Array.isArray(work) ? work : writing(work));
        return main(`Have it done: ${goal}`, delegates([{ goal }]));
      },
      /** Makes one commit for each change, with its title as its message. */
      async commit({ includes = [] as string[], ...rest } = {}) {
        const { branch, changes } = await preview(includes);
        return make({
          branch,
          includes,
          commits: changes.map(({ pieces, title }) => ({ pieces, message: title })),
          ...rest,
        });
      },
      async commitAll(message: string, without: string[] = []) {
        const { branch, changes } = await preview();
        return make({ branch, commits: [{ pieces: changes.flatMap(({ pieces }) => pieces), message, without }] });
      },
      git: (...args: string[]) => git(dir, ...args),
      /** Returns a file as git has it. The default is HEAD's, and an empty name gives the index's. */
      show: (path: string, name = 'HEAD') => git(dir, 'show', `${name}:${path}`),
      status: () => git(dir, 'status', '--porcelain', '--untracked-files=all').split('\n').slice(0, -1),
      subjects: () => git(dir, 'log', '--reverse', '--format=%s').split('\n').slice(0, -1),
    };
  };
  return {
    ...h,
    ...tools(h, h.dir),
    /** Sets the calls that the main agent makes when it next works. */
    willDo: (...calls: Answer[]) => void (steps = calls),
    chatIn: (dir: string) => tools(newChat(h.engine, dir), dir),
    hook(name: string, script: string) {
      write(h.dir, { [`.git/hooks/${name}`]: `#!/bin/sh\n${script}\n` });
      chmodSync(join(h.dir, '.git', 'hooks', name), 0o755);
    },
  };
}
