import {
  between,
  type Change,
  type File,
  isSame,
  merge,
  type Merged,
  newFile,
  pathsOf,
  reversed,
  type Side,
  type Tree,
} from './files.ts';
import { after, joined, type Part } from './parts.ts';

/** Something that an agent wrote in the folder. */
export interface Entry {
  turn: Turn;
  /** The work that landed. It is absent for an edit of the main agent's. */
  work?: Work;
  change: Change;
  stands: boolean;
  part?: Part;
  /** Whether it was undone, and its work has landed afresh since. */
  isReplaced?: boolean;
}

export interface Turn {
  name: string;
  id: string;
  /** Files that the user saved during a command of the main agent's. The app cannot know who wrote them. */
  doubtful: string[];
}

/** A subagent's work. */
export interface Work {
  name: string;
  /** The turn in which the run last started. */
  turn: Turn;
  state: 'pending' | 'conflict' | 'landed' | 'discarded' | 'undone';
  /** The run's latest change, which is all that Land would write. */
  change: Change;
  branch: string;
  /** Whether the change takes back uncommitted work. With `perhaps`, the app may or may not hold it. */
  takesBack: 'yes' | 'perhaps' | 'no';
  /** All the attempts at this work's task, including this one. */
  attempts?: Work[];
  /** While the run is cut short, this lists the works that one Resume continues, including this one. */
  stoppedWith?: Work[];
  /** Whether this is the judge's choice, and no attempt has been landed or discarded since. */
  isChosen?: boolean;
  /** Whether the run's worktree holds a conflict that the run has not settled. */
  hasMarkers?: boolean;
  /** Whether the run has had a follow-up. */
  isContinued?: boolean;
  /** Counts the times that the run has started again from the folder. The rest of a change keeps its base. */
  base?: number;
  /** Whether `change` was discarded, while earlier work stays landed. */
  isDropped?: boolean;
}

export const isWaiting = ({ state }: Work) => state === 'pending' || state === 'conflict';

/** An undo that can be redone. */
export interface Undo {
  target: Work | Turn;
  entries: Entry[];
  /** Each work that the undo left `undone`, as it was before. */
  states: Map<Work, Pick<Work, 'state' | 'change' | 'isDropped'>>;
  change: Change;
  branch: string;
}

/** What a command must do to the folder. With conflicts it must do nothing, unless a side was taken. */
export interface Outcome extends Merged {
  commit(): void;
}

/** The lines of `.gitignore` that come and go, each with the file of the user's that it hides. */
export const RULES = ['.env', 'notes.txt'];

/** Returns the first files. Each folder has one that stays, so that git never takes the folder for renamed. */
function firstFiles(): Tree {
  const files = new Map<string, File>();
  const add = (id: string, path: string, rest: Partial<File> = {}) =>
    files.set(id, { ...newFile(id, path, 'user'), ...rest });
  for (let index = 0; index < 6; index++)
    add(`f${index}`, `${index % 2 ? 'docs' : 'src'}/f${index}.txt`, { ownerOnly: index % 3 === 1 });
  add('src', 'src/index.txt');
  add('docs', 'docs/index.txt');
  add('copy', 'docs/copy-of-f0.txt', { family: 'f0' });
  add('vendored', 'vendor/library.txt');
  add('vendored-log', 'vendor/tracked.log');
  add('env', '.env', { ownerOnly: true });
  add('notes', 'notes.txt');
  add('rules', '.gitignore', { lines: ['.env', '# notes.txt', '*.log', '# the end'] });
  return files;
}

/** Returns the changes that undo these entries, in the order in which to apply them. */
export function undoing(entries: readonly Entry[]): Change[] {
  return entries.map(({ change }) => reversed(change)).toReversed();
}

/** The model of what the folder must hold, and of who put it there. It uses none of the app's code. */
export class Model {
  folder: Tree = firstFiles();
  /** The files of the last commit. */
  head: Tree = new Map([...this.folder].filter(([id]) => id !== 'env' && id !== 'notes'));
  stash?: { id: string; file: File };
  branch = 'main';
  landsByItself = false;
  /** The folders that the user made, which stay even when they are empty. */
  readonly folders = ['empty'];
  readonly turns: Turn[] = [];
  readonly works: Work[] = [];
  readonly entries: Entry[] = [];
  undos: Undo[] = [];
  #names = 0;

  name(prefix: string): string {
    return `${prefix}${++this.#names}`;
  }

  standing(target: Work | Turn): Entry[] {
    return this.entries.filter(({ stands, work, turn }) => stands && (work === target || turn === target));
  }

  edit(turn: Turn, change: Change): void {
    this.folder = merge(this.folder, [change]).tree;
    this.entries.push({ turn, change, stands: true });
  }

  /**
   * Predicts a landing, of the whole or of a `selected` part, with the conflicts that the card has `shown`. Landing an
   * attempt takes out any rival that has landed, in the same step.
   */
  land(work: Work, side?: Side, selected?: { change: Change; shown: readonly string[] }): Outcome {
    const rivals = work.attempts?.filter((other) => other !== work) ?? [];
    const replaced = rivals.flatMap((rival) => this.standing(rival));
    const cleared = this.#write(undoing(replaced));
    const { tree, conflicts } = merge(cleared.tree, [selected?.change ?? work.change], side);
    for (const id of cleared.conflicts.keys()) conflicts.set(id, 'place');
    const commit = () => {
      for (const rival of rivals) {
        if (this.standing(rival).length > 0) this.#giveUp(rival);
        else if (rival.state !== 'undone') rival.state = 'discarded';
      }
      for (const entry of replaced) entry.stands = false;
      const startsAfresh = this.standing(work).length === 0;
      for (const entry of this.#entriesOf(work)) entry.isReplaced = startsAfresh || entry.part?.isReturned;
      const part = selected && { change: selected.change, base: work.base ?? 0 };
      this.entries.push({ turn: work.turn, work, change: between(cleared.tree, tree), stands: true, part });
      for (const each of [work, ...rivals]) {
        this.forgetUndos(each);
        each.isChosen = false;
      }
      if (selected) {
        this.#takeOut(work, selected.change);
        const stillConflicts = pathsOf(work.change).some((path) => selected.shown.includes(path));
        if (work.state === 'conflict' && !stillConflicts) work.state = 'pending';
      } else Object.assign(work, { state: 'landed', hasMarkers: false, isDropped: false });
      this.folder = tree;
    };
    return { tree, conflicts, commit };
  }

  discard(work: Work): void {
    work.isChosen = false;
    work.isDropped = this.standing(work).length > 0;
    work.state = work.isDropped ? 'landed' : 'discarded';
  }

  /** Predicts an undo. `left` holds the ids of the files that the undo does not touch. */
  undo(target: Work | Turn, left: readonly string[] = [], all = this.standing(target)): Outcome {
    const { tree, conflicts } = this.#write(undoing(all), left);
    const commit = () => {
      const entries = this.#without(all, [...left, ...this.absent(all)]);
      if (!entries.some(({ change }) => change.size > 0)) return;
      this.undos = this.undos.filter((undo) => undo.target !== target);
      const states: Undo['states'] = new Map();
      for (const entry of entries) entry.stands = false;
      for (const work of new Set(entries.flatMap((entry) => entry.work ?? []))) {
        this.forgetUndos(work);
        if (this.#returnParts(work) || this.standing(work).length > 0) continue;
        states.set(work, { state: work.state, change: work.change, isDropped: work.isDropped });
        this.#giveUp(work);
      }
      this.undos.push({ target, entries, states, change: between(this.folder, tree), branch: this.branch });
      this.folder = tree;
    };
    return { tree, conflicts, commit };
  }

  redo(undo: Undo, left: readonly string[] = []): Outcome {
    const { tree, conflicts } = this.#write([reversed(undo.change)], left);
    const commit = () => {
      const entries = this.#without(undo.entries, left);
      for (const [work, before] of undo.states)
        if (this.standing(work).length === 0 && entries.some((entry) => entry.work === work))
          Object.assign(work, before);
      for (const entry of entries) {
        const { work, part } = Object.assign(entry, { stands: true });
        if (part?.isReturned) this.#takeOut(work!, part.change);
        if (part) part.isReturned = false;
      }
      this.undos = this.undos.filter((other) => other !== undo);
      this.folder = tree;
    };
    return { tree, conflicts, commit };
  }

  /** Returns the ids of the files in which undoing these entries changes nothing, as while they are stashed. */
  absent(entries: readonly Entry[]): string[] {
    let tree = this.folder;
    const missed: string[] = [];
    for (const change of undoing(entries)) {
      const next = merge(tree, [change], 'user', true).tree;
      missed.push(...change.keys().filter((id) => isSame(tree.get(id), next.get(id))));
      tree = next;
    }
    return missed.filter((id) => isSame(this.folder.get(id), tree.get(id)));
  }

  /** The model cannot tell how a part fits work that has since started again from the folder. */
  knowsReturnOf(entries: readonly Entry[]): boolean {
    const works = entries.flatMap(({ work }) => (work && isWaiting(work) ? [work] : []));
    return works.every((work) => this.#partsOf(work).every(({ base }) => base === (work.base ?? 0)));
  }

  #entriesOf(work: Work): Entry[] {
    return this.entries.filter((entry) => entry.work === work && !entry.isReplaced);
  }

  /** Returns the parts that the work's change lacks, oldest first. */
  #partsOf(work: Work): Part[] {
    return [...new Set(this.#entriesOf(work).flatMap(({ part }) => (part && !part.isReturned ? [part] : [])))];
  }

  /** Leaves the rest as the work's change. A rest that was given up stays given up. */
  #takeOut(work: Work, part: Change): void {
    work.change = after(work.change, part);
    if (work.takesBack === 'yes') work.takesBack = 'perhaps';
    if (!isWaiting(work)) Object.assign(work, { state: 'landed', isDropped: true });
  }

  /** Makes the parts that have been undone wait with the rest again, and returns whether there were any. */
  #returnParts(work: Work): boolean {
    const standing = this.standing(work);
    const isAllUndone = standing.length === 0 && this.#entriesOf(work).some(({ part }) => !part);
    const parts = this.#partsOf(work).filter((part) => !standing.some((entry) => entry.part === part));
    if (!isWaiting(work) || isAllUndone || parts.length === 0) return false;
    work.change = joined(parts, work.change);
    for (const part of parts) part.isReturned = true;
    return true;
  }

  /** Marks a work as undone. Its change is then all that had landed, with the rest unless that was discarded. */
  #giveUp(work: Work): void {
    const parts = this.#partsOf(work);
    if (parts.some(({ base }) => base !== (work.base ?? 0))) work.isContinued = true;
    else if (parts.length > 0) work.change = joined(parts, work.isDropped ? new Map() : work.change);
    Object.assign(work, { state: 'undone', isDropped: false });
  }

  /** Splits these files off into entries of their own, which stay as they are. Returns what is left of the entries. */
  #without(entries: readonly Entry[], ids: readonly string[]): Entry[] {
    return entries.filter((entry) => {
      const [kept, taken] = [true, false].map(
        (side) => new Map([...entry.change].filter(([id]) => ids.includes(id) === side)),
      );
      if (kept.size === 0 || taken.size === 0) return kept.size === 0;
      this.entries.splice(this.entries.indexOf(entry), 0, { ...entry, change: kept });
      entry.change = taken;
      return true;
    });
  }

  /** Drops the undos of a work that has changed since, because Redo can no longer reverse them. */
  forgetUndos(work: Work): void {
    this.undos = this.undos.filter(({ entries }) => entries.every((entry) => entry.work !== work));
  }

  #write(changes: readonly Change[], left: readonly string[] = []): Merged {
    const kept = changes.map((change) => new Map([...change].filter(([id]) => !left.includes(id))));
    return merge(this.folder, kept, 'user', true);
  }
}
