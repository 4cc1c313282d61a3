import { setTimeout as delay } from 'node:timers/promises';
import { gate, type ModelRequest } from '../model-server/server.ts';
import { GIVES_UP, type Move, terminal } from './agents.ts';
import { checkFolder } from './checks.ts';
import { Died, failsWith } from './client.ts';
import type { Dice } from './dice.ts';
import { type Edit, editLine, EDITS, mayTakeBack, someEdit, SUBAGENT_EDITS } from './edits.ts';
import { LINES, pathsOf, type Tree } from './files.ts';
import type { Turn, Work } from './model.ts';
import { answerConflicts, finish } from './review-steps.ts';
import { editorOf, type Step } from './user-steps.ts';
import { AT_ONCE, type World } from './world.ts';

/** What a subagent is to do. */
interface Job {
  work: Work;
  edits: Edit[];
  move: Move;
}

function newTurn({ model }: World): Turn {
  model.turns.push({ name: model.name('turn'), id: '', doubtful: [] });
  return model.turns.at(-1)!;
}

async function send({ client, agents }: World, turn: Turn, moves: Move[]): Promise<void> {
  const started = () => client.transcript.events.findLast(({ type }) => type === 'turn_started');
  const before = started();
  agents.moves.set('main', moves);
  await client.call('conversation.send', { text: turn.name, strategy: 'chat' });
  await client.until(() => started() !== before);
  turn.id = started()!.turnId;
}

function delegation(jobs: readonly Job[]): Move {
  return { calls: [{ name: 'subagent', args: { tasks: jobs.map(({ work }) => ({ goal: work.name })) } }] };
}

function moveFor(world: World, edits: readonly Edit[], usesTools: boolean): Move {
  if (usesTools && edits.every(({ call }) => call)) return { calls: edits.map(({ call }) => call!) };
  const command = edits.map((edit) => edit.command).join(' && ');
  return terminal(world.extras.dress?.(world, command) ?? command);
}

/** Picks one or two edits of different files whose ids are not in `taken`, and adds those ids to `taken`. */
function someEdits(world: World, dice: Dice, name: string, tree: Tree, taken: Set<string>, weights: object): Edit[] {
  return Array.from({ length: 1 + dice.below(2) }, () => {
    const edit = someEdit({ ...editorOf(world, dice, name, taken), tree }, weights);
    for (const id of edit.change.keys()) taken.add(id);
    return edit;
  });
}

function doubtOf({ model }: World, edits: readonly Edit[]): Work['takesBack'] {
  if (edits.some(({ takesBack }) => takesBack)) return 'yes';
  return edits.some(({ change }) => mayTakeBack(model.head, change)) ? 'perhaps' : 'no';
}

function newJob(world: World, turn: Turn, name: string, edits: Edit[], usesTools: boolean): Job {
  const { model } = world;
  const change = new Map(edits.flatMap((edit) => [...edit.change]));
  const work: Work = { name, turn, state: 'pending', change, branch: model.branch, takesBack: doubtOf(world, edits) };
  const job = { work, edits, move: moveFor(world, edits, usesTools) };
  model.works.push(work);
  world.agents.moves.set(name, [job.move]);
  world.say(`${name}: ${edits.map(({ words }) => words).join('; ')}`);
  return job;
}

function someJobs(world: World, dice: Dice, turn: Turn, count: number, weights: object, toolShare = 0.5): Job[] {
  const taken = new Set<string>();
  return Array.from({ length: count }, () => {
    const name = world.model.name('r');
    return newJob(
      world,
      turn,
      name,
      someEdits(world, dice, name, world.model.folder, taken, weights),
      dice.chance(toolShare),
    );
  });
}

/** Makes the user save one of this job's files, after the run has edited it and before the run ends. */
function saveDuring(world: World, dice: Dice, { work }: Job): void {
  const [id, { from, to } = {}] = [...work.change].find(([id, { from }]) => from && /^f\d/.test(id)) ?? [];
  if (!id) return;
  const theirs = to?.lines.findIndex((line, at) => line !== from!.lines[at]) ?? -1;
  const at = theirs >= 0 && dice.chance(0.7) ? theirs : dice.below(LINES);
  const { words, change } = editLine(editorOf(world, dice, 'user'), id, at);
  world.say(`while ${work.name} works, ${words}`);
  world.agents.moves.get(work.name)!.push(() => (world.save(change), ''));
}

/** Sends a turn whose runs each do their job and then wait. It resolves with the function that releases them. */
async function sendAndHold(world: World, turn: Turn, jobs: readonly Job[], first: Move[] = []): Promise<() => void> {
  const release = gate();
  const arrivals = jobs.map(({ work }) => {
    const arrival = gate();
    world.agents.moves.get(work.name)!.push(() => (arrival.open(), release.promise.then(() => '')));
    return arrival.promise;
  });
  await send(world, turn, [...first, delegation(jobs)]);
  await Promise.all(arrivals);
  return release.open;
}

async function stop(world: World): Promise<void> {
  await world.client.call('conversation.stop');
  world.count('stop');
  await world.client.idle();
  await world.extras.afterStop?.();
}

/** The user resumes the `named` works, and the app must then resume all of `works`. */
async function resume(world: World, dice: Dice, works: readonly Work[], named = works): Promise<void> {
  answerConflicts(world, dice);
  for (const work of works) Object.assign(work, { turn: world.model.turns.at(-1), stoppedWith: undefined });
  await world.client.call('run.resume', { runIds: named.map((work) => world.runOf(work).id) });
  await world.client.idle();
  for (const work of works) if (work.state !== 'landed') finish(world, work);
}

export const AGENT_STEPS = {
  /** The main agent edits files itself. During a command, the user may save another file. */
  async mainEdits(world, dice) {
    const { model, client } = world;
    const [turn, taken] = [newTurn(world), new Set<string>()];
    const edits = someEdits(world, dice, 'main', model.folder, taken, {
      line: 5,
      add: 2,
      rename: 1,
      remove: 1,
      chmod: 1,
      ignore: 2,
    });
    const moves = edits.map((edit) =>
      edit.call && dice.chance(0.5) ? { calls: [edit.call] } : terminal(edit.command),
    );
    const saved = dice.chance(0.35) ? EDITS.line(editorOf(world, dice, 'user', taken)) : undefined;
    if (saved) {
      const word = /w\d+/.exec(saved.words)![0];
      const wait = `echo ${turn.name}-waits | tr - +; until grep -rqsw --exclude-dir=.git ${word} .; do sleep 0.02; done`;
      moves[edits.length - 1] = terminal(`${edits.at(-1)!.command}; ${wait}`);
    }
    edits.forEach(({ words }, at) => world.say(`${turn.name}: ${words}, with ${moves[at].calls[0].name}`));
    await send(world, turn, moves);
    if (saved) {
      world.say(`during the last command, the user's ${saved.words}`);
      await client.until(() => client.terminal.includes(`${turn.name}+waits`));
      world.save(saved.change);
      turn.doubtful.push(...pathsOf(saved.change));
    }
    await client.idle();
    for (const { change } of edits) model.edit(turn, change);
  },

  async delegate(world, dice) {
    const turn = newTurn(world);
    const jobs = someJobs(world, dice, turn, 1 + dice.below(3), SUBAGENT_EDITS);
    for (const job of jobs) if (dice.chance(0.5)) saveDuring(world, dice, job);
    answerConflicts(world, dice);
    await send(world, turn, [delegation(jobs)]);
    await world.client.idle();
    for (const { work } of jobs) finish(world, work);
  },

  /** Starts many runs at once. The first few edit different lines of one file. */
  async fanOut(world, dice) {
    const { model } = world;
    const turn = newTurn(world);
    const shared = dice.pick([...model.folder.keys()].filter((id) => /^f\d/.test(id)));
    const jobs = Array.from({ length: world.extras.width ?? LINES }, (_, at) => {
      const editor = editorOf(world, dice, model.name('r'));
      const edits = [EDITS.add(editor), ...(shared && at < LINES ? [editLine(editor, shared, at)] : [])];
      return newJob(world, turn, editor.author, edits, dice.chance(0.8));
    });
    await send(world, turn, [delegation(jobs)]);
    await world.client.idle();
    for (const { work } of jobs) finish(world, work);
  },

  /** Delegates a task with two attempts. The judge prefers the first. */
  async attempts(world, dice) {
    const turn = newTurn(world);
    const works = [0, 1].map(() => someJobs(world, dice, turn, 1, { line: 4, add: 2 })[0].work);
    for (const work of works) work.attempts = works;
    world.agents.unnamed.set(
      turn.name,
      works.map(({ name }) => name),
    );
    await send(world, turn, [{ calls: [{ name: 'subagent', args: { tasks: [{ goal: turn.name, attempts: 2 }] } }] }]);
    await world.client.idle();
    works[0].isChosen = true;
    works[1].state = 'discarded';
    finish(world, works[0]);
  },

  /** The user asks a run for more, on top of work that has landed or that waits. */
  async followUp(world, dice) {
    const { model, client } = world;
    const work = dice.pick(
      model.works
        .filter(({ state, hasMarkers }) => state === 'landed' || (state === 'pending' && !hasMarkers))
        .slice(-4),
    );
    if (!work) return false;
    const isFresh = work.state === 'landed';
    // Unlanded work goes on in an older copy, of which the model knows only the files that the run changed.
    const own = [...work.change].flatMap(([id, { to }]) => (to ? [[id, to] as const] : []));
    const tree = isFresh ? model.folder : new Map(own);
    const edits = someEdits(world, dice, work.name, tree, new Set(), { line: 2, add: 1 });
    const change = new Map(isFresh ? [] : work.change);
    for (const [id, { from, to }] of edits.flatMap((edit) => [...edit.change]))
      change.set(id, { from: change.has(id) ? change.get(id)!.from : from, to });
    if (isFresh) Object.assign(work, { branch: model.branch, takesBack: 'no', base: (work.base ?? 0) + 1 });
    else if (work.takesBack === 'yes') work.takesBack = 'perhaps';
    Object.assign(work, {
      change,
      turn: model.turns.at(-1),
      state: 'pending',
      isContinued: true,
      stoppedWith: undefined,
    });
    model.forgetUndos(work);
    world.say(`${work.name}: ${edits.map(({ words }) => words).join('; ')}`);
    world.agents.moves.set(work.name, [moveFor(world, edits, dice.chance(0.5))]);
    answerConflicts(world, dice);
    await client.call('run.message', { runId: world.runOf(work).id, text: 'One more thing.' });
    await client.idle();
    if (!work.attempts || work.isChosen) finish(world, work);
  },

  /** Runs that have done their edits are stopped, killed, or have their turn undone. Nothing may land afterwards. */
  async interrupt(world, dice) {
    const { model, client } = world;
    const turn = newTurn(world);
    const how = dice.pick(['stop', 'kill', 'undo the turn']);
    const own = how === 'undo the turn' ? EDITS.add(editorOf(world, dice, 'main')) : undefined;
    const jobs = someJobs(world, dice, turn, 1 + dice.below(2), { line: 4, add: 2, rename: 1 });
    world.say(`${how} before they end`);
    const release = await sendAndHold(world, turn, jobs, own ? [{ calls: [own.call!] }] : []);
    if (own) {
      model.edit(turn, own.change);
      await client.call('turn.undo', { turnId: turn.id });
      model.undo(turn).commit();
    } else await (how === 'stop' ? stop(world) : world.crash());
    release();
    const works = jobs.map(({ work }) => work);
    for (const work of works) work.stoppedWith = how === 'kill' ? works : [work];
  },

  async resume(world, dice) {
    const work = dice.pick(world.model.works.filter(({ stoppedWith, state }) => stoppedWith && state === 'pending'));
    if (!work) return false;
    world.say(work.name);
    const batch = work.stoppedWith!.filter(({ stoppedWith, state }) => stoppedWith && /pending|landed/.test(state));
    await resume(world, dice, batch, [work]);
  },

  /** A run puts its work in a stash or on a side branch, and is cut short. When it is resumed, it fetches the work. */
  async putAside(world, dice) {
    const turn = newTurn(world);
    const editor = editorOf(world, dice, world.model.name('r'));
    const edit = EDITS.add(editor);
    const [path] = pathsOf(edit.change);
    const [away, back] = dice.pick([
      [`git stash push -qu -- ${path}`, 'git stash pop -q'],
      [
        `git switch -qc aside && git add ${path} && git commit -qm Aside && git switch -q -`,
        `git checkout aside -- ${path}`,
      ],
    ]);
    const job = newJob(world, turn, editor.author, [{ ...edit, command: `${edit.command} && ${away}` }], false);
    const isKilled = dice.chance(0.3);
    world.say(`${away}; ${isKilled ? 'kill' : 'stop'}; resume; ${back}`);
    const release = await sendAndHold(world, turn, [job]);
    await (isKilled ? world.crash() : stop(world));
    release();
    world.agents.moves.set(editor.author, [terminal(back)]);
    await resume(world, dice, [job.work]);
  },

  /** A kill, a stop or a full disk hits a batch, which is then resumed. Each run's files land all or none. */
  async mishap(world, dice) {
    const { client, agents, extras } = world;
    const turn = newTurn(world);
    const jobs = someJobs(world, dice, turn, extras.width ? AT_ONCE : 3, { add: 1 }, 0.7);
    const how = dice.weighted({ kill: 6, 'kill in a landing': 6, stop: 2, 'full disk': extras.fullDisk?.weight ?? 0 });
    const [requests, pause, moments] = [
      1 + dice.below(jobs.length * 2),
      dice.below(120),
      1 + dice.below(jobs.length * 6),
    ];
    world.say(
      `${how}: ${how === 'kill in a landing' ? `at moment ${moments}` : `${pause} ms after request ${requests}`}`,
    );
    const [begun, due, done] = [gate(), gate(), new Set<Work>()];
    let seen = 0;
    const counted = (move: Move) => (request: ModelRequest) => {
      begun.open();
      if (++seen === requests) due.open();
      return typeof move === 'function' ? move(request) : move;
    };
    for (const { work, move } of jobs) {
      const end = ({ results }: ModelRequest) => {
        // On a full disk the run's own writes can fail, and the run must not then claim to have finished.
        if (how === 'full disk' && results.some((text) => !/^(Wrote|Created)|exit code 0/.test(text))) return GIVES_UP;
        done.add(work);
        return '';
      };
      agents.moves.set(work.name, [counted(move), counted(end)]);
    }
    await send(world, turn, [delegation(jobs)]);
    if (how === 'kill in a landing') {
      await begun.promise;
      await client.call('dieAt', { moments });
      await failsWith(Died, client.call('conversation.idle'));
    } else await due.promise.then(() => delay(pause));
    if (how === 'full disk') {
      const empty = extras.fullDisk!.fill();
      world.count(how);
      await client.call('conversation.idle').finally(empty);
      await client.quit();
      await client.launch(world.folder.dir);
    } else await (how === 'stop' ? stop(world) : world.crash());

    await client.idle();
    agents.moves.clear();
    const unfinished = jobs.filter(({ work }) => {
      if (done.has(work)) finish(world, work, true);
      return work.state !== 'landed' && world.runOf(work).state !== 'completed';
    });
    checkFolder(world);
    for (const { work, move } of unfinished) if (!done.has(work)) agents.moves.set(work.name, [move]);
    if (unfinished.length)
      await resume(
        world,
        dice,
        unfinished.map(({ work }) => work),
      );
  },
} satisfies Record<string, Step>;
