import {
  between,
  type Change,
  type File,
  isSame,
  merge,
  type Merged,
  newFile,
  reversed,
  type Side,
  type Tree,
} from './files.ts';

/** Something that an agent wrote in the folder. */
export interface Entry {
  turn: Turn;
  /** The work that landed. It is absent for an edit of the main agent's. */
  work?: Work;
  change: Change;
  stands: boolean;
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
}

/** An undo that can be redone. */
export interface Undo {
  target: Work | Turn;
  entries: Entry[];
  /** The state of each work before the undo. */
  states: Map<Work, Work['state']>;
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

  /** Predicts a landing. Landing an attempt takes out any rival that has landed, in the same step. */
  land(work: Work, side?: Side): Outcome {
    const rivals = work.attempts?.filter((other) => other !== work) ?? [];
    const replaced = rivals.flatMap((rival) => this.standing(rival));
    const cleared = this.#write(undoing(replaced));
    const { tree, conflicts } = merge(cleared.tree, [work.change], side);
    for (const id of cleared.conflicts.keys()) conflicts.set(id, 'place');
    const commit = () => {
      for (const rival of rivals)
        if (rival.state !== 'undone') rival.state = this.standing(rival).length ? 'undone' : 'discarded';
      for (const entry of replaced) entry.stands = false;
      this.entries.push({ turn: work.turn, work, change: between(cleared.tree, tree), stands: true });
      for (const each of [work, ...rivals]) {
        this.forgetUndos(each);
        each.isChosen = false;
      }
      Object.assign(work, { state: 'landed', hasMarkers: false });
      this.folder = tree;
    };
    return { tree, conflicts, commit };
  }

  discard(work: Work): void {
    work.isChosen = false;
    work.state = this.standing(work).length ? 'landed' : 'discarded';
  }

  /** Predicts an undo. `left` holds the ids of the files that the undo does not touch. */
  undo(target: Work | Turn, left: readonly string[] = []): Outcome {
    const all = this.standing(target);
    const { tree, conflicts } = this.#write(undoing(all), left);
    const commit = () => {
      const entries = this.#without(all, [...left, ...this.absent(all)]);
      if (!entries.some(({ change }) => change.size > 0)) return;
      this.undos = this.undos.filter((undo) => undo.target !== target);
      const states = new Map(entries.flatMap(({ work }) => (work ? [[work, work.state] as const] : [])));
      for (const entry of entries) entry.stands = false;
      for (const work of states.keys()) {
        this.forgetUndos(work);
        if (this.standing(work).length === 0) work.state = 'undone';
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
      for (const [work, state] of undo.states)
        if (this.standing(work).length === 0 && entries.some((entry) => entry.work === work)) work.state = state;
      for (const entry of entries) entry.stands = true;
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
