import type { EventOf, LogEvent } from '../../../../src-shared/log/events';
import { USUAL_CHARS_PER_TOKEN } from '../../../../src-shared/tokens';
import { within } from '../../../common/within';
import type { Journal } from '../../conversation/journal';
import type { Team } from '../../team';
import { compose, type Composed, indexOf } from './compose';
import { Instructions, isAlways, MAX_CHARS } from './instructions';
import type { InstructionFile } from './read';
import { touchedBy } from './touched';

const LEAD =
  'These instructions hold for the files that you are working on, and win over more general ones. Check any change that you have already made there against them.';
const PROMPT_SHARE = 1 / 4;
const MESSAGE_SHARE = 1 / 8;
const MAX_PATHS = 200;
const MAX_WARNINGS = 3;
const MORE = 'More instruction files have faults. Settings → Instructions lists them.';

interface Reading {
  key: string;
  instructions: Instructions;
  reported: Set<string>;
}

const readings = new WeakMap<Journal, Reading>();
/** How many of a run's events have been searched for paths. Edit and Retry make a new list, which starts again. */
const searched = new WeakMap<readonly LogEvent[], number>();

/** The files are read once for each turn, so that all its steps and subagents share one prompt and one look at the disk. */
function readingOf(team: Team): Reading {
  const { journal, services } = team;
  const { project } = team.info();
  const key = JSON.stringify([journal.spending.turnId, project, services.userHome()]);
  let reading = readings.get(journal);
  if (reading?.key !== key) {
    const reported = reading?.reported ?? new Set(journal.all('warning').map(({ problem }) => problem.message));
    reading = { key, instructions: new Instructions(services, project), reported };
    readings.set(journal, reading);
  }
  return reading;
}

/** The characters of instructions that fill about this share of a model's context. */
function limitFor(team: Team, model: string, share: number): number {
  const { contextWindow } = team.services.models.describe(model);
  return Math.min(MAX_CHARS, Math.floor(contextWindow * share * USUAL_CHARS_PER_TOKEN));
}

/** The part of a system prompt with the instructions that hold everywhere. It is empty when there are none. */
export function instructionsPrompt(team: Team, model: string): string {
  return readingOf(team).instructions.standing(limitFor(team, model, PROMPT_SHARE)).prompt;
}

/**
 * Gives an agent the instructions for the folders and files that it has come to, and gives them again after a
 * compaction. They go in a message, because a change to the system prompt would cost the whole cache.
 */
export function tellInstructions(team: Team, runId: string | null, model: string): void {
  const { journal } = team;
  if (runId !== null && journal.run(runId).sealedFiles) return;
  const { instructions, reported } = readingOf(team);
  const { project } = team.info();
  const limit = limitFor(team, model, MESSAGE_SHARE);
  const standing = instructions.standing(limitFor(team, model, PROMPT_SHARE));
  const events = journal.eventsOf(runId);
  const fresh = events.slice(searched.get(events));
  searched.set(events, events.length);
  // The latest come first, because they matter most when there is no room for all.
  const touching = (fresh.some(isSummary) ? events : fresh).toReversed();
  const copy = team.workspaces.get(runId ?? '')?.dir;
  const paths = [...new Set(touching.flatMap((event) => touchedBy(event, project, copy)))].slice(0, MAX_PATHS);
  const folders = new Set(paths.flatMap((path) => instructions.foldersTo(path)));
  const rules = new Set(paths.flatMap((path) => instructions.rulesFor(path)));

  const block = (scope: string, files: readonly InstructionFile[], index: readonly InstructionFile[]): Block => {
    const composed = compose(files, limit, new Map(standing.sent));
    const body = [...composed.map(({ text }) => text), indexOf(index, composed)].filter(Boolean).join('\n\n');
    return { composed, text: body && `<instructions for=${JSON.stringify(scope)}>\n${body}\n</instructions>` };
  };
  const blocks = [
    ...[...folders].map((folder) => {
      const files = instructions.filesOf(folder);
      return block(`${within(project, folder)}/`, files.filter(isAlways), files);
    }),
    ...[...rules].map((rule) => block(rule.when.kind === 'matching' ? rule.when.patterns.join(', ') : '', [rule], [])),
  ];
  const text = noticeOf(blocks, events, limit);
  if (text) journal.append({ type: 'message', runId, origin: 'notice', topic: 'instructions', text });

  const files = [
    ...instructions.personal,
    ...[...instructions.top, ...folders].flatMap((folder) => instructions.filesOf(folder)),
  ];
  const faults = [
    ...files.flatMap(({ name, faults: own }) => own.map((fault) => `${name}: ${fault}`)),
    ...[standing, ...blocks]
      .flatMap(({ composed }) => composed)
      .flatMap(({ file, fault }) => (fault ? `${file.name}: ${fault}` : [])),
  ];
  report(journal, faults, reported);
}

interface Block {
  composed: Composed[];
  text: string;
}

/** A compaction that only sheds tool output leaves the messages in place. */
function isSummary(event: LogEvent): event is EventOf<'compacted'> {
  return event.type === 'compacted' && !event.shed;
}

/** Holds the blocks that the run's history lacks. One that has no room is named by its files, for the agent to read. */
function noticeOf(blocks: readonly Block[], events: readonly LogEvent[], limit: number): string | null {
  if (!blocks.some(({ text }) => text)) return null;
  const upTo = events.findLast(isSummary)?.upTo ?? 0;
  const told = events.flatMap((event) =>
    event.type === 'message' && event.topic === 'instructions' && event.seq > upTo ? event.text : [],
  );
  let room = limit;
  const texts = blocks.flatMap(({ text, composed }) => {
    const pointer = `Also read ${composed.map(({ file }) => file.name).join(', ')}.`;
    if (!text || told.some((notice) => notice.includes(text) || notice.includes(pointer))) return [];
    if (text.length > room && room < limit) return pointer;
    room -= text.length;
    return text;
  });
  return texts.length > 0 ? [LEAD, ...texts].join('\n\n') : null;
}

/** Each fault is shown once in a conversation, and a long list is left to Settings. */
function report(journal: Journal, faults: readonly string[], reported: Set<string>): void {
  const shown = faults.length > MAX_WARNINGS ? [...faults.slice(0, MAX_WARNINGS), MORE] : faults;
  for (const message of shown.filter((each) => !reported.has(each))) {
    reported.add(message);
    journal.warn(null, message);
  }
}
