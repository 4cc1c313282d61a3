import { GIVES_UP, terminal } from './agents.ts';
import { Died, failsWith, Refusal } from './client.ts';
import type { Dice } from './dice.ts';
import { mayTakeBack, writeCommand } from './edits.ts';
import { between, disturbed, merge, pathsOf, reversed, type Side } from './files.ts';
import { type Entry, isWaiting, type Outcome, type Turn, type Undo, undoing, type Work } from './model.ts';
import type { Step } from './user-steps.ts';
import type { World } from './world.ts';

/** Picks an item, most often one of the last three, which later steps have disturbed least. */
export const recent = <Item>(dice: Dice, items: readonly Item[]) =>
  dice.pick(dice.chance(0.7) ? items.slice(-3) : items);

/** Whether the real folder shows that an outcome happened. Use it only where the app may go either way. */
function cameAbout({ folder, model }: World, { tree }: Outcome): boolean {
  return folder.agreesOn(pathsOf(between(model.folder, tree)), tree);
}

/**
 * Decides at random how subagents answer later conflicts. A subagent may settle a conflict of lines by writing one
 * line in place of both, with or without the folder's words. Otherwise it gives up. The returned set collects the works
 * that were settled.
 */
export function answerConflicts(world: World, dice: Dice): Set<Work> {
  const { model } = world;
  const settled = new Set<Work>();
  const isWilling = dice.chance(0.5);
  const keepsTheirs = dice.chance(0.5);
  world.agents.onConflict = (name) => {
    const work = model.works.find((each) => each.name === name)!;
    const { tree, conflicts } = merge(model.folder, [work.change], 'subagent');
    const ours = merge(model.folder, [work.change], 'user').tree;
    world.count('conflicts');
    Object.assign(work, { stoppedWith: undefined, hasMarkers: true });
    if (!isWilling || conflicts.size === 0 || conflicts.values().some((kind) => kind !== 'line')) return GIVES_UP;
    const result = new Map(tree);
    for (const id of conflicts.keys()) {
      const file = tree.get(id)!;
      const lines = file.lines.map((line, at) =>
        line === ours.get(id)!.lines[at]
          ? line
          : `${keepsTheirs ? ours.get(id)!.lines[at] : '#'} ${name} settled ${model.name('w')}`,
      );
      result.set(id, { ...file, lines });
    }
    world.say(`${name} settles its conflict`);
    const change = between(model.folder, result);
    const takesBack = work.takesBack !== 'no' || !keepsTheirs || mayTakeBack(model.head, change) ? 'perhaps' : 'no';
    Object.assign(work, { change, branch: model.branch, takesBack, state: 'pending', hasMarkers: false });
    work.base = (work.base ?? 0) + 1;
    model.forgetUndos(work);
    settled.add(work);
    return terminal([...conflicts.keys()].map((id) => writeCommand(result.get(id)!)).join(' && '));
  };
  return settled;
}

/** Updates the model for a run that has finished. Its work lands if the mode allows, and nothing is in doubt. */
export function finish(world: World, work: Work, mayBeCutShort = false): void {
  const { model } = world;
  work.state = 'pending';
  if (!model.landsByItself || work.takesBack === 'yes' || work.branch !== model.branch) return;
  const outcome = model.land(work);
  if (outcome.conflicts.size === 0) {
    if ((work.takesBack === 'no' && !mayBeCutShort) || cameAbout(world, outcome)) outcome.commit();
  } else if (work.takesBack === 'no' || !world.runOf(work).landing.warning) work.state = 'conflict';
}

/**
 * Sends a command that must have this outcome. Now and then the engine is killed in the middle of the command, and then
 * the folder must show all of the outcome or none of it.
 */
export async function perform(world: World, dice: Dice, name: string, request: object, outcome: Outcome) {
  const { client, model } = world;
  const isKilled = between(model.folder, outcome.tree).size > 0 && dice.chance(world.extras.killShare ?? 0.1);
  const moments = 1 + dice.below(8);
  if (isKilled) world.say(`killed at moment ${moments}`);
  if (isKilled) await client.call('dieAt', { moments });
  const command = client.call(name, request);
  const hasDied = await (isKilled ? failsWith(Died, command) : command.then(() => false));
  if (isKilled) await world.crash();
  if (!hasDied || cameAbout(world, outcome)) outcome.commit();
}

/** Sends a command that must leave the folder as it is, and resolves with whether it was refused. */
async function inVain({ client }: World, name: string, request: object): Promise<boolean> {
  const isRefused = await failsWith(Refusal, client.call(name, request));
  await client.idle();
  return isRefused;
}

function landedRivals({ model }: World, work: Work): Entry[] {
  return work.attempts?.filter((other) => other !== work).flatMap((rival) => model.standing(rival)) ?? [];
}

/** Whether the model can tell what taking out a landed rival does. */
export function mayReplaceRivals(world: World, work: Work): boolean {
  const { model } = world;
  const rivals = landedRivals(world, work);
  const isDisturbed = Object.values(disturbed(model.folder, undoing(rivals))).flat().length > 0;
  return !isDisturbed && model.absent(rivals).length === 0;
}

async function land(world: World, dice: Dice, work: Work | undefined, side?: Side): Promise<void | false> {
  if (!work) return false;
  const { model } = world;
  const { id, landing } = world.runOf(work);
  const request = { runIds: [id], side };
  const outcome = model.land(work, side);
  if (!mayReplaceRivals(world, work)) return false;
  // A side is taken only for conflicts that the card shows.
  const isShown = (id: string) =>
    landing.conflicts?.includes((model.folder.get(id) ?? work.change.get(id)?.from)?.path);
  if (side && !outcome.conflicts.keys().every(isShown)) return false;
  world.say(`${work.name}${side ? `, for the ${side}'s side` : ''}`);
  // Work that needs a warning lands only once its card has shown it. An outdated warning may hold it once more.
  const { warning = '' } = landing;
  const [namesBranch, hasMoved] = [/branch has changed/.test(warning), work.branch !== model.branch];
  const mustWait = (hasMoved && !namesBranch) || (work.takesBack === 'yes' && !/takes back/.test(warning));
  const mayWait = (namesBranch && !hasMoved) || (work.takesBack === 'perhaps' && !/takes back/.test(warning));
  if (mustWait) {
    world.say('it is in doubt, and its card has not said so');
    await inVain(world, 'landing.land', request);
    work.state = 'pending';
  } else if (mayWait && outcome.conflicts.size === 0) {
    await world.client.call('landing.land', request);
    await world.client.idle();
    if (world.runOf(work).landing.warning) work.state = 'pending';
    else outcome.commit();
  } else if (mayWait && side) return false;
  else if (outcome.conflicts.size === 0 || side) await perform(world, dice, 'landing.land', request, outcome);
  else {
    world.say('it conflicts');
    const settled = answerConflicts(world, dice);
    const before = work.state;
    work.state = 'conflict';
    // Picking an attempt is refused outright if the attempt that has landed can no longer be taken out.
    if ((await inVain(world, 'landing.land', request)) && landedRivals(world, work).length > 0) work.state = before;
    if (settled.has(work)) finish(world, work);
    else if (mayWait && world.runOf(work).landing.state === 'pending') work.state = 'pending';
  }
}

/**
 * Undoes a run or a turn, or redoes that undo. Where a file has since been renamed or deleted, the app may follow it,
 * leave it alone, or refuse the whole. It may also refuse what would change nothing.
 */
async function reverse(world: World, dice: Dice, target: Work | Turn, undo?: Undo): Promise<void | false> {
  const { model, client } = world;
  const verb = undo ? 'redo' : 'undo';
  const [name, request] =
    'id' in target ? [`turn.${verb}`, { turnId: target.id }] : [`landing.${verb}`, { runId: world.runOf(target).id }];
  const leaving = (left: string[]) => (undo ? model.redo(undo, left) : model.undo(target, left));
  const { moved, edited, tangled } = disturbed(
    model.folder,
    undo ? [reversed(undo.change)] : undoing(model.standing(target)),
  );
  // The app asks about a file that either the user or an agent may have changed, and this step gives no answers.
  const written = pathsOf(...model.standing(target).map(({ change }) => change));
  if (tangled.length > 0 || ('id' in target && target.doubtful.some((path) => written.includes(path)))) return false;
  if (!undo && !model.knowsReturnOf(model.standing(target))) return false;
  const outcome = leaving(moved);
  world.say(`${target.name}${outcome.conflicts.size ? ', which later edits overlap' : ''}`);
  if (outcome.conflicts.size > 0 || (undo && undo.branch !== model.branch)) {
    await inVain(world, name, request);
    return;
  }
  if (moved.length + edited.length === 0 && between(model.folder, outcome.tree).size > 0)
    return perform(world, dice, name, request, outcome);
  if (await failsWith(Refusal, client.call(name, request))) return world.say('it is refused');
  const isLeft = (id: string) => {
    const followed = leaving(moved.filter((other) => other !== id));
    const paths = pathsOf(between(outcome.tree, followed.tree));
    return followed.conflicts.size > 0 || world.folder.agreesOn(paths, outcome.tree);
  };
  leaving(moved.filter(isLeft)).commit();
}

export const REVIEW_STEPS = {
  land(world, dice) {
    const { works } = world.model;
    const givenUp = works.filter((work) => work.state !== 'landed' && !work.isContinued && !work.attempts);
    const waiting = works.filter(isWaiting);
    const colliding = works.filter((work) => work.state === 'pending' && world.model.land(work).conflicts.size > 0);
    if (colliding.length > 0 && dice.chance(0.7)) return land(world, dice, dice.pick(colliding));
    return land(world, dice, recent(dice, waiting.length && dice.chance(0.8) ? waiting : givenUp));
  },

  /** Lands several clean changes with one command, as "Land all" does. */
  async landAll(world) {
    const { model, client } = world;
    const ids = new Set<string>();
    const works = model.works.filter((work) => {
      const isPlain =
        work.state === 'pending' && !work.attempts && work.takesBack === 'no' && work.branch === model.branch;
      if (!isPlain || world.runOf(work).landing.warning || work.change.keys().some((id) => ids.has(id))) return false;
      for (const id of work.change.keys()) ids.add(id);
      return model.land(work).conflicts.size === 0;
    });
    if (works.length < 2) return false;
    world.say(works.map(({ name }) => name).join(', '));
    await client.call('landing.land', { runIds: works.map((work) => world.runOf(work).id) });
    for (const work of works) model.land(work).commit();
  },

  pickAttempt(world, dice) {
    const others = world.model.works.filter((work) => work.attempts && work.state !== 'landed' && !work.isContinued);
    return land(world, dice, recent(dice, others));
  },

  takeSide(world, dice) {
    const { model } = world;
    const inConflict = model.works.filter(
      (work) =>
        work.state === 'conflict' &&
        model
          .land(work)
          .conflicts.values()
          .every((kind) => kind !== 'place'),
    );
    return land(world, dice, recent(dice, inConflict), dice.pick<Side>(['user', 'subagent']));
  },

  async discard(world, dice) {
    const work = recent(dice, world.model.works.filter(isWaiting));
    if (!work) return false;
    world.say(work.name);
    await world.client.call('landing.discard', { runId: world.runOf(work).id });
    world.model.discard(work);
  },

  undo(world, dice) {
    const { model } = world;
    const work = recent(
      dice,
      model.works.filter((each) => model.standing(each).some(({ change }) => change.size)),
    );
    return work ? reverse(world, dice, work) : false;
  },

  undoTurn(world, dice) {
    const { model } = world;
    const turn = recent(
      dice,
      model.turns.filter((each) => model.standing(each).some(({ change }) => change.size)),
    );
    return turn ? reverse(world, dice, turn) : false;
  },

  redo(world, dice) {
    const undo = recent(dice, world.model.undos);
    return undo ? reverse(world, dice, undo.target, undo) : false;
  },
} satisfies Record<string, Step>;
