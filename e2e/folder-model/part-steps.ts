import { failsWith, Refusal } from './client.ts';
import type { Dice } from './dice.ts';
import { between, type Change, disturbed, type File, LINES, pathsOf, type Side } from './files.ts';
import { isWaiting, undoing, type Work } from './model.ts';
import { after } from './parts.ts';
import { mayReplaceRivals, perform, recent } from './review-steps.ts';
import type { Step } from './user-steps.ts';
import type { World } from './world.ts';

/** Each edited line follows four fixed ones, so git joins the edits of neighbouring lines into one hunk. */
function hunksOf(from?: File, to?: File): number[][] {
  if (!from || from.path !== to?.path) return [];
  const hunks: number[][] = [];
  for (const at of from.lines.keys().filter((at) => from.lines[at] !== to.lines[at])) {
    if (hunks.at(-1)?.at(-1) === at - 1) hunks.at(-1)!.push(at);
    else hunks.push([at]);
  }
  return hunks;
}

function headingOf(hunk: readonly number[]) {
  const start = hunk[0] * 5 + 2;
  const lines = Math.min(LINES * 5, hunk.at(-1)! * 5 + 8) - start + 1;
  return { oldStart: start, oldLines: lines, newStart: start, newLines: lines };
}

function maySplit({ change }: Work): boolean {
  return change.size > 1 || change.values().some(({ from, to }) => hunksOf(from, to).length > 1);
}

/** Picks some files and hunks, and leaves something out. Returns them as a change, and as the window would send them. */
function somePart(dice: Dice, change: Change): { part: Change; files: { path: string; hunks?: object[] }[] } {
  const [part, files] = [new Map(), []];
  for (const [id, { from, to }] of change) {
    if (dice.chance(0.4)) continue;
    const hunks = hunksOf(from, to);
    const hunk = hunks.length > 1 && dice.chance(0.8) ? dice.pick(hunks) : undefined;
    const lines = hunk && from.lines.map((line, at) => (hunk.includes(at) ? to.lines[at] : line));
    part.set(id, { from, to: hunk ? { ...from, lines } : to });
    const paths = pathsOf(new Map([[id, { from, to }]]));
    files.push(...paths.map((path) => ({ path, hunks: hunk && [headingOf(hunk)] })));
  }
  return part.size > 0 && after(change, part).size > 0 ? { part, files } : somePart(dice, change);
}

/** A part that conflicts changes nothing, and goes back to nobody. Returns the side that the user then takes, if any. */
async function collide(world: World, dice: Dice, work: Work, request: object, kinds: string[]) {
  world.say('it conflicts');
  world.count('conflicts of a part');
  await world.client.call('landing.landSelected', request);
  await world.client.idle();
  if (world.runOf(work).landing.selected?.state !== 'conflict')
    throw new Error('The card shows no conflict of the part.');
  return kinds.includes('place') ? undefined : dice.pick<Side | undefined>([undefined, 'user', 'subagent']);
}

export const PART_STEPS = {
  async landPart(world, dice) {
    const { model, client } = world;
    const mayLand = (work: Work) => isWaiting(work) || (work.state !== 'landed' && !work.isContinued);
    const works = model.works.filter((work) => mayLand(work) && maySplit(work) && work.branch === model.branch);
    const work = recent(dice, works.some(isWaiting) && dice.chance(0.8) ? works.filter(isWaiting) : works);
    if (!work || !mayReplaceRivals(world, work)) return false;
    const { id, change, landing } = world.runOf(work);
    // Work in doubt lands only once its card has said what the doubt is now.
    if (/branch has changed/.test(landing.warning ?? '') || (work.takesBack !== 'no' && !isWaiting(work))) return false;

    const { part, files } = somePart(dice, work.change);
    const request = { runId: id, selection: { change: { base: change.base, result: change.result }, files } };
    const { conflicts } = model.land(work, undefined, { change: part, shown: [] });
    if (conflicts.size > 0 && work.attempts) return false;
    world.say(`${work.name}: ${JSON.stringify(files)}`);
    const side = conflicts.size > 0 ? await collide(world, dice, work, request, [...conflicts.values()]) : undefined;
    if (conflicts.size > 0 && !side) return;
    if (side) world.say(`for the ${side}'s side`);
    if (files.some(({ hunks }) => hunks)) world.count('hunks');
    const settled = side ? world.runOf(work).landing.selected.conflicts : [];
    const shown = (landing.conflicts ?? []).filter((path) => !settled.includes(path));
    const before = work.change;
    const outcome = model.land(work, side, { change: part, shown });
    await perform(world, dice, 'landing.landSelected', { ...request, side }, outcome);
    if (work.change !== before && !(await failsWith(Refusal, client.call('landing.landSelected', request))))
      throw new Error('A selection was taken for work that has changed since.');
  },

  async undoLastPart(world, dice) {
    const { model } = world;
    const inParts = (work: Work) => new Set(model.standing(work).map(({ part }) => part));
    const work = dice.pick(model.works.filter((each) => isWaiting(each) && inParts(each).size > 1));
    const last = work && model.standing(work).at(-1)!.part;
    if (!last) return false;
    const entries = model.standing(work).filter(({ part }) => part === last);
    const isPlain = Object.values(disturbed(model.folder, undoing(entries))).flat().length === 0;
    const outcome = model.undo(work, [], entries);
    if (!isPlain || !model.knowsReturnOf(entries) || outcome.conflicts.size > 0) return false;
    if (between(model.folder, outcome.tree).size === 0) return false;
    world.say(work.name);
    const { id, landed } = world.runOf(work);
    await perform(world, dice, 'landing.undo', { runId: id, entryId: landed.at(-1).id }, outcome);
  },
} satisfies Record<string, Step>;
