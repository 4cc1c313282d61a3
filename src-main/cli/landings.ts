import { existsSync } from 'node:fs';
import { pathsOf, type Undoing } from '../../src-shared/log/record';
import { filesOfRun, type Landing, noteOf } from '../../src-shared/log/runs';
import { messageOf, ProblemError } from '../../src-shared/problem';
import { listSome, oneLine } from '../../src-shared/text';
import type { Conversation } from '../orchestrator/conversation/conversation';
import type { Engine } from '../orchestrator/engine';
import { previewUndo, undo } from '../orchestrator/landings/undo/undo';
import { requireFolder } from '../orchestrator/projects/require-folder';
import { describeLanding } from '../orchestrator/runs/reports';
import { type Console, EXIT, printable } from './console';
import { verifyFields } from './verify-results';

interface LandingCommand {
  name: 'land' | 'undo' | 'redo';
  cwd: string;
  words: [string];
  side?: 'user' | 'subagent';
  anyway?: boolean;
}

/** `muster landings`: every run of the folder that changed files, the latest conversation first. */
export function listLandings(engine: Engine, { cwd, json }: { cwd: string; json: boolean }, console: Console): number {
  const project = requireFolder(cwd);
  const landings = engine
    .conversationsWhere((entry) => entry.project === project)
    .flatMap(({ journal }) => journal.runsWhere(({ landing }) => landing.state !== 'none'))
    .map((run) => ({ ...run, files: pathsOf(filesOfRun(run)) }))
    .map(({ id, parentId, agent, goal, state, files, landing }) => ({
      id,
      parentId,
      agent: agent.name,
      goal,
      state,
      files,
      landing: landing.state,
      conflicts: landing.conflicts ?? [],
      note: noteOf(landing) ?? null,
      ...verifyFields(landing),
    }));
  const lines = landings.map(
    ({ id, landing, goal, files, unverified }) =>
      `${id}  ${landing.padEnd(13)}  ${oneLine(goal, 50)}  (${listSome(files, 3)})${unverified ? '  unverified' : ''}`,
  );
  console.out(
    `${json ? JSON.stringify({ landings }) : printable(lines.join('\n')) || `No subagent has changed files in ${project}.`}\n`,
  );
  return EXIT.ok;
}

/** `muster land`, `muster undo` and `muster redo`. A conflict goes back to its author, as it does in the window. */
export async function landOrUndo(
  engine: Engine,
  { name, cwd, words: [runId], side, anyway }: LandingCommand,
  console: Console,
): Promise<number> {
  const conversation = await conversationOf(engine, requireFolder(cwd), runId);
  const { landings, journal } = conversation;
  if (console.signal.aborted) return EXIT.interrupted;
  try {
    await conversation.command((signal) =>
      name === 'land'
        ? landings.land([runId], { signal, side, anyway, ignoresWarnings: anyway })
        : undoRun(conversation, { runId, redo: name === 'redo' }, anyway, signal),
    );
  } catch (error) {
    console.err(`muster: ${printable(messageOf(error))}\n`);
    return console.signal.aborted ? EXIT.interrupted : EXIT.failed;
  }
  await conversation.idle();
  const { landing } = journal.run(runId);
  console.out(printable(`${runId} ${describeLanding(landing)}\n`));
  if (landing.state === 'verify_failed') console.err(printable(`${landing.verification?.output}\n`));
  if (console.signal.aborted) return EXIT.interrupted;
  const left = name === 'undo' && landing.state === 'landed' ? pathsOf(filesOfRun(journal.run(runId))) : [];
  if (left.length > 0) console.err(printable(`Not undone, because its changes are not there now: ${listSome(left)}\n`));
  if (name !== 'land' || landing.state === 'landed') return EXIT.ok;
  console.err(`${nextStep(runId, landing)}\n`);
  return EXIT.failed;
}

/** With `anyway` every file is chosen, as by a tick in the window. Later edits that overlap still refuse it. */
async function undoRun(
  conversation: Conversation,
  undoing: Undoing,
  anyway: boolean | undefined,
  signal: AbortSignal,
): Promise<void> {
  const files = anyway ? await previewUndo(conversation, undoing) : null;
  const choices = files ? Object.fromEntries(files.map(({ path }) => [path, 'undo'] as const)) : undefined;
  await undo(conversation, { ...undoing, choices }, signal);
}

function nextStep(runId: string, { state, held, approved }: Landing): string {
  const land = `muster land ${runId}`;
  if (state === 'conflict') return `To settle it for one side: ${land} --side user, or --side subagent`;
  if (state === 'verify_failed' || held) return `To land it all the same: ${land} --anyway`;
  return approved ? 'Land the run that it built on, and this one follows.' : `To land it as it is now: ${land}`;
}

async function conversationOf(engine: Engine, project: string, runId: string): Promise<Conversation> {
  const id = engine.services.log.conversationOfRun(runId);
  if (!id)
    throw new ProblemError(`There is no run with the id ${JSON.stringify(runId)}. "muster landings" lists them.`);
  const conversation = engine.conversation(id);
  const own = conversation.info().project;
  if (own !== project && existsSync(own))
    throw new ProblemError(`Run ${runId} belongs to ${own}. Run the command there, or pass --cwd.`);
  await engine.relocate(conversation, project);
  return conversation;
}
