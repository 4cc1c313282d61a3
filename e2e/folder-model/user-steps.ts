import type { Dice } from './dice.ts';
import { type Editor, editLine, someEdit } from './edits.ts';
import { isSame, LINES } from './files.ts';
import { RULES, type Work } from './model.ts';
import type { World } from './world.ts';

/** One action of a sequence. It does nothing and returns false if the present state does not allow it. */
export type Step = (world: World, dice: Dice) => void | false | Promise<void | false>;

export function editorOf({ model }: World, dice: Dice, author: string, taken = new Set<string>()): Editor {
  return { model, dice, author, tree: model.folder, taken };
}

export const USER_STEPS = {
  edit(world, dice) {
    const editor = editorOf(world, dice, 'user');
    const { words, change } = dice.chance(0.15)
      ? editLine(editor, dice.pick(['env', 'notes']), dice.below(LINES))
      : someEdit(editor, { line: 8, add: 1, rename: 2, remove: 1, chmod: 1, ignore: 1 });
    world.say(words);
    // A folder that the user makes for a new file is the user's own, so it must stay even when it is empty.
    for (const { from, to } of change.values())
      if (!from && to?.path.startsWith('new-')) world.model.folders.push(to.path.split('/')[0]);
    world.save(change);
  },

  /** Edits a file that a run has changed too, on the same line or on another. */
  editTheirs(world, dice) {
    const { works, folder } = world.model;
    const filesOf = ({ change }: Work) => [...change].filter(([id]) => /^f\d/.test(id) && folder.has(id));
    const waiting = works.filter(({ state }) => state === 'pending').flatMap(filesOf);
    const chosen = dice.pick((waiting.length ? waiting : works.flatMap(filesOf)).slice(-4));
    if (!chosen) return false;
    const [id, { from, to }] = chosen;
    const theirs = to?.lines.findIndex((line, at) => line !== from?.lines[at]) ?? -1;
    const at = theirs >= 0 && dice.chance(0.7) ? theirs : dice.below(LINES);
    const { words, change } = editLine(editorOf(world, dice, 'user'), id, at);
    world.say(words);
    world.save(change);
  },

  makePrivate(world, dice) {
    const [id, from] = dice.pick([...world.model.folder].filter(([id]) => /^f\d$/.test(id))) ?? [];
    if (!id) return false;
    world.say(`${from.path} is ${from.ownerOnly ? 'no longer' : 'now'} for its owner only`);
    world.save(new Map([[id, { from, to: { ...from, ownerOnly: !from.ownerOnly } }]]));
  },

  makeFolder({ model, folder }) {
    model.folders.push(model.name('empty'));
    folder.makeFolder(model.folders.at(-1)!);
  },

  commit({ model, folder }) {
    const kept = [...model.folder].filter(([, { path }]) => !RULES.includes(path));
    folder.git('add', '-Af', '--', '.', ...RULES.map((path) => `:!${path}`));
    folder.git('commit', '-qm', 'Go on', '--allow-empty');
    model.head = new Map(kept);
    model.stash = undefined;
  },

  /** Stashes the changes to one file, or pops them. Git writes the file anew, with ordinary permissions. */
  stash(world, dice) {
    const { model, folder } = world;
    const { head, stash } = model;
    const changed = [...model.folder].filter(
      ([id, file]) => head.get(id)?.path === file.path && !isSame(file, head.get(id)),
    );
    const pops = stash && isSame(model.folder.get(stash.id), head.get(stash.id));
    const [id, file] = pops ? [stash.id, stash.file] : (dice.pick(changed) ?? []);
    if (!id) return false;
    world.say(`${pops ? 'pops' : 'pushes'} ${file.path}`);
    folder.git('stash', ...(pops ? ['pop', '-q'] : ['push', '-q', '--', file.path]));
    model.stash = pops ? undefined : { id, file };
    const now = { ...(pops ? file : head.get(id)!), ownerOnly: false };
    // The permissions that git gives depend on the umask, so the file is saved again with known ones.
    world.save(new Map([[id, { to: now }]]));
  },

  switchBranch(world) {
    const { model, folder } = world;
    model.branch = model.branch === 'main' ? 'feature' : 'main';
    world.say(`to ${model.branch}`);
    folder.git('switch', '-qC', model.branch);
  },

  async switchMode(world) {
    const mode = world.model.landsByItself ? 'work-along' : 'run-it-yourself';
    world.model.landsByItself = !world.model.landsByItself;
    world.say(`to ${mode}`);
    await world.client.call('conversation.update', { mode });
  },
} satisfies Record<string, Step>;
