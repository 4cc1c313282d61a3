import { dirname } from 'node:path/posix';
import type { Dice } from './dice.ts';
import { type Change, type File, isSame, LINES, newFile, textOf, type Tree } from './files.ts';
import { type Model, RULES, type Work } from './model.ts';

/** One edit of some files: the change that the model expects, and the command with which an agent makes it. */
export interface Edit {
  words: string;
  change: Change;
  command: string;
  /** A call of a file tool that makes the same edit, if there is one. */
  call?: { name: string; args: object };
  takesBack?: Work['takesBack'];
}

/** The author of an edit, the files that the author sees, and the ids of the files to leave alone. */
export interface Editor {
  model: Model;
  dice: Dice;
  author: string;
  tree: Tree;
  taken: ReadonlySet<string>;
}

const SED = process.platform === 'darwin' ? "sed -i ''" : 'sed -i';

export const writeCommand = (file: File) => `printf '%s' '${textOf(file)}' > ${file.path}`;
const one = (id: string, from?: File, to?: File): Change => new Map([[id, { from, to }]]);

/** Picks a file that anyone may edit and that is not taken. Returns its id and the file, or an empty list. */
function someFile({ dice, tree, taken }: Editor, test: (file: File, id: string) => unknown = () => true) {
  return dice.pick([...tree].filter(([id, file]) => /^f\d/.test(id) && !taken.has(id) && test(file, id))) ?? [];
}

const isMovable = ({ path }: File) => /^(src|docs)\//.test(path);

function replaceLine(id: string, file: File, at: number, line: string): Edit {
  const old = file.lines[at];
  return {
    words: `line ${at} of ${file.path} becomes "${line}"`,
    change: one(id, file, { ...file, lines: file.lines.with(at, line) }),
    command: `${SED} 's/^${old}$/${line}/' ${file.path}`,
    call: { name: 'edit_file', args: { path: file.path, oldText: `\n${old}\n`, newText: `\n${line}\n` } },
  };
}

export function editLine({ model, author, tree }: Editor, id: string, at: number): Edit {
  return replaceLine(id, tree.get(id)!, at, `# ${author} wrote ${model.name('w')}`);
}

/** The kinds of edit. Each returns undefined when no file suits it. */
export const EDITS = {
  line(editor: Editor): Edit | undefined {
    const [id] = someFile(editor);
    return id && editLine(editor, id, editor.dice.below(LINES));
  },

  /** Edits two lines that lie far enough apart for a hunk each. */
  farLines(editor: Editor): Edit | undefined {
    const [id, file] = someFile(editor);
    if (!id) return undefined;
    const at = editor.dice.below(LINES - 2);
    const first = editLine(editor, id, at);
    const second = editLine({ ...editor, tree: new Map([[id, first.change.get(id)!.to!]]) }, id, at + 2);
    const change = one(id, file, second.change.get(id)!.to);
    return { words: `${first.words}, and ${second.words}`, change, command: `${first.command} && ${second.command}` };
  },

  add({ model, dice, author }: Editor): Edit {
    const id = model.name('f1');
    const file = newFile(id, `${dice.pick(['src', 'docs', `new-${id}`, dice.pick(model.folders)])}/${id}.txt`, author);
    return {
      words: `adds ${file.path}`,
      change: one(id, undefined, file),
      command: `mkdir -p ${dirname(file.path)} && ${writeCommand(file)}`,
      call: { name: 'write_file', args: { path: file.path, content: textOf(file) } },
    };
  },

  rename(editor: Editor): Edit | undefined {
    const [id, file] = someFile(editor, isMovable);
    if (!id) return undefined;
    const path = `${editor.dice.pick(['src', 'docs'])}/${editor.model.name(`${id}-as-`)}.txt`;
    const command = `mv ${file.path} ${path}`;
    return { words: command, change: one(id, file, { ...file, path }), command };
  },

  remove(editor: Editor): Edit | undefined {
    const [id, file] = someFile(editor, isMovable);
    return id && { words: `rm ${file.path}`, change: one(id, file), command: `rm ${file.path}` };
  },

  chmod(editor: Editor): Edit | undefined {
    const [id, file] = someFile(editor);
    if (!id) return undefined;
    const command = `chmod ${file.executable ? 'a-x' : file.ownerOnly && editor.author === 'main' ? 'u+x' : 'a+x'} ${file.path}`;
    return { words: command, change: one(id, file, { ...file, executable: !file.executable }), command };
  },

  /** Starts or stops ignoring a file of the user's. */
  ignore({ dice, tree, taken }: Editor): Edit | undefined {
    if (taken.has('rules')) return undefined;
    const [file, at] = [tree.get('rules')!, dice.below(RULES.length)];
    return replaceLine('rules', file, at, file.lines[at] === RULES[at] ? `# ${RULES[at]}` : RULES[at]);
  },

  /** Moves a folder in which one tracked file matches an ignore rule. */
  moveFolder({ model, tree, taken }: Editor): Edit | undefined {
    const ids = ['vendored', 'vendored-log'];
    const isUsed =
      model.works.some(({ change }) => change.has(ids[0])) || tree.get(ids[0])!.path !== 'vendor/library.txt';
    if (isUsed || taken.has(ids[0])) return undefined;
    const moved = (from: File) => ({ from, to: { ...from, path: from.path.replace('vendor', 'third-party') } });
    const command = 'mv vendor third-party';
    return { words: command, change: new Map(ids.map((id) => [id, moved(tree.get(id)!)])), command };
  },

  /** Runs an ordinary git command that takes back a line which the user has not committed. */
  takeBack(editor: Editor): Edit | undefined {
    const { head } = editor.model;
    const [id, file] = someFile(editor, ({ path, lines }, id) => {
      const committed = head.get(id);
      return (
        committed?.path === path && lines.some((line, at) => line.startsWith('# user') && line !== committed.lines[at])
      );
    });
    if (!id) return undefined;
    const command = `git ${editor.dice.pick(['stash push -q', 'checkout -q HEAD'])} -- ${file.path}`;
    return { words: command, change: one(id, file, head.get(id)), command, takesBack: 'yes' };
  },
};

export const SUBAGENT_EDITS = {
  line: 6,
  farLines: 5,
  add: 3,
  rename: 2,
  remove: 1,
  chmod: 1,
  ignore: 1,
  moveFolder: 1,
  takeBack: 3,
};

export function someEdit(editor: Editor, weights: Partial<Record<keyof typeof EDITS, number>>): Edit {
  return EDITS[editor.dice.weighted(weights as Record<keyof typeof EDITS, number>)](editor) || EDITS.add(editor);
}

/** Whether a change may remove or revert uncommitted work. If so, the app may hold it for the user. */
export function mayTakeBack(head: Tree, change: Change): boolean {
  return [...change].some(([id, { from, to }]) => {
    const committed = head.get(id);
    if (!from || isSame(from, committed)) return false;
    if (to?.path !== from.path) return true;
    const returns = (read: (file: File) => unknown) =>
      read(to) !== read(from) && committed && read(to) === read(committed);
    return returns((file) => file.executable) || to.lines.some((_, at) => returns((file) => file.lines[at]));
  });
}
