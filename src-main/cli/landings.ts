import { existsSync } from 'node:fs';
import type { Request } from '../../src-shared/ipc';
import { describeQueue } from '../../src-shared/log/merge-queue';
import { type Choices, pathsOf } from '../../src-shared/log/record';
import { filesOfRun, isUnlanded, type Landing, noteOf, type Run } from '../../src-shared/log/runs';
import { describeLandedParts, describeSelected } from '../../src-shared/log/selected-words';
import { messageOf, ProblemError } from '../../src-shared/problem';
import { listSome, oneLine } from '../../src-shared/text';
import type { Door } from '../commands/door';
import { type Console, EXIT, printable } from './console';
import { selectionOf } from './land-only';
import { partFields, verifyFields } from './verify-results';

interface LandingCommand {
  name: 'land' | 'undo' | 'redo';
  cwd: string;
  words: [string];
  only?: string[];
  side?: 'user' | 'subagent';
  anyway?: boolean;
}

/** Carries out `muster landings`, which lists the project's runs that changed files, latest conversation first. */
export async function listLandings(
  door: Door,
  { cwd, json }: { cwd: string; json: boolean },
  console: Console,
): Promise<number> {
  const project = await door.call('project.resolve', { path: cwd });
  const { conversations } = await door.call('app.state', {});
  const summaries = await Promise.all(
    conversations
      .filter((entry) => entry.project === project || entry.branch?.dir === project)
      .map(({ id }) => door.call('conversation.summary', { conversationId: id })),
  );
  const landings = summaries
    .flatMap(({ runs }) => runs.filter(({ landing }) => landing.state !== 'none'))
    .map((run) => ({ ...run, files: pathsOf(filesOfRun(run)), queue: describeQueue(run), part: partFields(run) }))
    .map(({ id, parentId, agent, goal, state, files, landing, queue, part }) => ({
      id,
      parentId,
      agent: agent.name,
      goal,
      state,
      files,
      landing: landing.state,
      conflicts: landing.conflicts ?? [],
      note: noteOf(landing) ?? null,
      queue,
      ...verifyFields(landing),
      ...part,
    }));
  const lines = landings.map(
    ({ id, landing, goal, files, unverified, queue, landedFiles }) =>
      `${id}  ${landing.padEnd(13)}  ${oneLine(goal, 50)}  (${listSome(files, 3)})${landedFiles ? `  landed so far: ${listSome(landedFiles, 3)}` : ''}${unverified ? '  unverified' : ''}${queue ? `  ${queue}` : ''}`,
  );
  console.out(
    `${json ? JSON.stringify({ landings }) : printable(lines.join('\n')) || `No subagent has changed files in ${project}.`}\n`,
  );
  return EXIT.ok;
}

/** Carries out `muster land`, `undo` and `redo`. A conflict goes back to its author, as it does in the window. */
export async function landOrUndo(
  door: Door,
  { name, cwd, words: [runId], only = [], side, anyway }: LandingCommand,
  console: Console,
): Promise<number> {
  const conversationId = await conversationOf(door, cwd, runId);
  if (console.signal.aborted) return EXIT.interrupted;
  let isPart = false;
  try {
    if (name === 'land') {
      const options = { side, anyway, ignoresWarnings: anyway, unattended: true };
      if (only.length > 0) {
        const { run } = await door.call('run.read', { conversationId, runId });
        const selection = selectionOf(run, await door.call('project.resolve', { path: cwd }), only);
        isPart = selection.files.length < pathsOf(run.change?.files ?? []).length;
        await door.call('landing.landSelected', { conversationId, runId, selection, ...options });
      } else await door.call('landing.land', { conversationId, runIds: [runId], ...options });
    } else {
      const choices = anyway ? await everyFile(door, { conversationId, runId, redo: name === 'redo' }) : undefined;
      if (console.signal.aborted) return EXIT.interrupted;
      await door.call(`landing.${name}`, { conversationId, runId, choices });
    }
  } catch (error) {
    console.err(`muster: ${printable(messageOf(error))}\n`);
    return console.signal.aborted ? EXIT.interrupted : EXIT.failed;
  }
  await door.call('conversation.idle', { conversationId });
  const { run, landingInWords } = await door.call('run.read', { conversationId, runId });
  const { landing } = run;
  if (isPart) return reportPart(run, landingInWords, console);
  console.out(printable(`${runId} ${landingInWords}\n`));
  if (landing.state === 'verify_failed') console.err(printable(`${landing.verification?.output}\n`));
  if (console.signal.aborted) return EXIT.interrupted;
  const left = name === 'undo' && landing.state === 'landed' ? pathsOf(filesOfRun(run)) : [];
  if (left.length > 0) console.err(printable(`Not undone, because its changes are not there now: ${listSome(left)}\n`));
  if (name !== 'land' || landing.state === 'landed') return EXIT.ok;
  console.err(`${nextStep(runId, landing)}\n`);
  return EXIT.failed;
}

/** Says what became of the part that `--only` named, and of the rest. */
function reportPart(run: Run, landingInWords: string, console: Console): number {
  const { selected, warning } = run.landing;
  const refusal = selected && describeSelected(selected);
  if (!selected || refusal) {
    const output = selected?.verification?.output;
    const cure =
      selected?.state === 'conflict'
        ? 'To settle it for one side, add --side user or --side subagent.'
        : 'To land it all the same, add --anyway.';
    const lines = [refusal, selected?.state === 'pending' && warning, output, cure];
    console.out(printable(`${run.id} ${landingInWords}\n`));
    console.err(printable(`${lines.filter(Boolean).join('\n')}\n`));
  } else {
    const rest = isUnlanded(run) && `The rest, in ${listSome(pathsOf(filesOfRun(run)))}, is ${landingInWords}`;
    const lines = [
      `${run.id} ${rest ? `landed in part. ${describeLandedParts(run)}` : landingInWords}`,
      selected.note,
      rest,
    ];
    console.out(printable(`${lines.filter(Boolean).join('\n')}\n`));
  }
  if (console.signal.aborted) return EXIT.interrupted;
  return selected?.state === 'landed' ? EXIT.ok : EXIT.failed;
}

/** Chooses every file for `--anyway`, as ticks in the window would. Later edits that overlap still stop the undo. */
async function everyFile(door: Door, request: Request<'undo.preview'>): Promise<Choices> {
  const files = await door.call('undo.preview', request);
  return Object.fromEntries(files.map(({ path }) => [path, 'undo']));
}

function nextStep(runId: string, { state, held, approved }: Landing): string {
  const land = `muster land ${runId}`;
  if (state === 'conflict') return `To settle it for one side: ${land} --side user, or --side subagent`;
  if (state === 'verify_failed' || held) return `To land it all the same: ${land} --anyway`;
  return approved ? 'Land the run that it built on, and this one follows.' : `To land it as it is now: ${land}`;
}

/** Returns the id of the run's conversation. If its project has moved, the conversation follows it to `cwd`. */
async function conversationOf(door: Door, cwd: string, runId: string): Promise<string> {
  const project = await door.call('project.resolve', { path: cwd });
  const conversation = await door.call('run.conversation', { runId });
  if (!conversation)
    throw new ProblemError(`There is no run with the id ${JSON.stringify(runId)}. "muster landings" lists them.`);
  if (conversation.branch?.dir === project) return conversation.id;
  if (conversation.project !== project && existsSync(conversation.project))
    throw new ProblemError(`Run ${runId} belongs to ${conversation.project}. Run the command there, or pass --cwd.`);
  await door.call('conversation.update', { conversationId: conversation.id, project });
  return conversation.id;
}
