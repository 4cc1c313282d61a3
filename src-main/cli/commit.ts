import pLimit from 'p-limit';
import { type CommitChange, LEFT_OUT, type LeftOut, NOTHING_TO_COMMIT, shortId } from '../../src-shared/commits';
import { messageOf, ProblemError } from '../../src-shared/problem';
import { listSome, plural } from '../../src-shared/text';
import type { Door } from '../commands/door';
import type { Command } from './arguments';
import { type Console, EXIT, printable } from './console';
import { earlierOne } from './run-conversation';

const DRAFTS_AT_ONCE = 4;

type CommitCommand = Extract<Command, { name: 'commit' }>;

/** Carries out `muster commit`. Files that are left out are named, and do not fail the command. */
export async function commit(door: Door, command: CommitCommand, console: Console): Promise<number> {
  const conversationId = await latestConversation(door, command);
  const warn = (text: string): void => console.err(`muster: ${printable(text)}\n`);
  try {
    const { branch, changes, leftOut } = await door.call('commit.preview', { conversationId, includes: [] });
    for (const line of describeLeftOut(leftOut)) warn(line);
    if (changes.length === 0)
      throw new ProblemError(leftOut.length > 0 ? 'Nothing else is left to commit.' : NOTHING_TO_COMMIT);
    const draft = ({ pieces, files, title }: CommitChange): Promise<string> =>
      door
        .call('commit.draft', { conversationId, pieces, paths: files.map(({ path }) => path) })
        .catch((error: unknown) => {
          if (!console.signal.aborted) warn(`No message could be drafted, so "${title}" is used. ${messageOf(error)}`);
          return title;
        });
    const commits = command.message
      ? [{ pieces: changes.flatMap(({ pieces }) => pieces), message: command.message }]
      : await pLimit(DRAFTS_AT_ONCE).map(changes, async (change) => ({
          pieces: change.pieces,
          message: console.signal.aborted ? '' : await draft(change),
        }));
    if (console.signal.aborted) return EXIT.interrupted;

    const { made, failure } = await door.call('commit.make', { conversationId, branch, commits, includes: [] });
    for (const { commit: id, subject, paths, changedByHook } of made) {
      console.out(printable(`${shortId(id)}  ${subject}  (${listSome(paths, 3)})\n`));
      if (changedByHook) warn(`A hook changed ${listSome(changedByHook)} in ${shortId(id)}.`);
    }
    if (!failure) return EXIT.ok;
    if (failure.output) console.err(`${printable(failure.output)}\n`);
    warn(`${failure.message}${made.length > 0 ? ` ${made.length} of ${plural(commits.length, 'commit')} made.` : ''}`);
  } catch (error) {
    warn(messageOf(error));
  }
  return console.signal.aborted ? EXIT.interrupted : EXIT.failed;
}

function describeLeftOut(files: readonly LeftOut[]): string[] {
  return Array.from(
    Map.groupBy(files, ({ reason }) => reason),
    ([reason, group]) => {
      const { cause, cure } = LEFT_OUT[reason];
      return `Left out: ${listSome(
        group.map(({ path }) => path),
        20,
      )}. ${cause} ${cure}`;
    },
  );
}

async function latestConversation(door: Door, { cwd, branch }: CommitCommand): Promise<string> {
  const project = await door.call('project.resolve', { path: cwd });
  const { conversations } = await door.call('app.state', {});
  const latest = earlierOne(conversations, project, { branch, continue: true });
  if (latest) return latest.id;
  throw new ProblemError(
    branch === undefined
      ? `There is no conversation in ${project}. Pass the project's folder as --cwd, or name a conversation's branch with --branch.`
      : `No conversation in ${project} is on the branch ${JSON.stringify(branch)}. Check the name, and --cwd.`,
  );
}
