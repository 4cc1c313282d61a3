import type { EventOf, LogEvent } from '../../../../src-shared/log/events';
import { USUAL_CHARS_PER_TOKEN } from '../../../../src-shared/tokens';
import { within } from '../../../common/within';
import type { Models } from '../../../models/models';
import type { Homes } from '../../../skills/find';
import type { Journal } from '../../conversation/journal';
import type { OpenProject } from '../../projects/open-project';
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

/** Counts the events of a run that were searched for paths. Edit and Retry make a new list, so they start again. */
const searched = new WeakMap<readonly LogEvent[], number>();

interface Uses {
  journal: Journal;
  project: OpenProject;
  models: Models;
  homes(): Homes;
}

/** Gives one conversation's agents the instruction files of the project and the user. */
export class InstructionDelivery {
  #known: { key: string; instructions: Instructions } | undefined;
  #reported: Set<string> | undefined;
  readonly #uses: Uses;

  constructor(uses: Uses) {
    this.#uses = uses;
  }

  /** Returns the part of a system prompt with the instructions that hold everywhere, which may be empty. */
  prompt(model: string): string {
    return this.#instructions().standing(this.#limitFor(model, PROMPT_SHARE)).prompt;
  }

  /**
   * Gives an agent the instructions for the folders and files that it has touched, and gives them again after a
   * compaction. They go in a message, because a change to the system prompt would invalidate the provider's cache.
   */
  tell(runId: string | null, model: string, worktreeDir?: string): void {
    const { journal, project } = this.#uses;
    if (runId !== null && journal.run(runId).sealedFiles) return;
    const instructions = this.#instructions();
    const limit = this.#limitFor(model, MESSAGE_SHARE);
    const standing = instructions.standing(this.#limitFor(model, PROMPT_SHARE));
    const events = journal.eventsOf(runId);
    const fresh = events.slice(searched.get(events));
    searched.set(events, events.length);
    // The latest paths come first, because they matter most when there is no room for all.
    const touching = (fresh.some(isSummary) ? events : fresh).toReversed();
    const touched = new Set(touching.flatMap((event) => touchedBy(event, project.dir, worktreeDir)));
    const paths = [...touched].slice(0, MAX_PATHS);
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
        return block(`${within(project.dir, folder)}/`, files.filter(isAlways), files);
      }),
      ...[...rules].map((rule) =>
        block(rule.when.kind === 'matching' ? rule.when.patterns.join(', ') : '', [rule], []),
      ),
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
    this.#reported ??= new Set(journal.all('warning').map(({ problem }) => problem.message));
    report(journal, faults, this.#reported);
  }

  /** Returns how many characters of instructions fill about this share of a model's context. */
  #limitFor(model: string, share: number): number {
    const { contextWindow } = this.#uses.models.describe(model);
    return Math.min(MAX_CHARS, Math.floor(contextWindow * share * USUAL_CHARS_PER_TOKEN));
  }

  /** The files are read once per turn, so that all of the turn's steps and subagents share the same prompt. */
  #instructions(): Instructions {
    const { journal, project } = this.#uses;
    const homes = this.#uses.homes();
    const key = JSON.stringify([journal.spending.turnId, project.dir, homes]);
    if (this.#known?.key !== key) this.#known = { key, instructions: new Instructions(homes, project.dir) };
    return this.#known.instructions;
  }
}

interface Block {
  composed: Composed[];
  text: string;
}

/** A compaction that only sheds tool output leaves the messages in place. */
function isSummary(event: LogEvent): event is EventOf<'compacted'> {
  return event.type === 'compacted' && !event.shed;
}

/** Returns a notice with the blocks that the history lacks. A block that does not fit is named by its files. */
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

/** Shows each fault once per conversation. Past a few faults, the user is referred to Settings. */
function report(journal: Journal, faults: readonly string[], reported: Set<string>): void {
  const shown = faults.length > MAX_WARNINGS ? [...faults.slice(0, MAX_WARNINGS), MORE] : faults;
  for (const message of shown.filter((each) => !reported.has(each))) {
    reported.add(message);
    journal.warn(null, message);
  }
}
