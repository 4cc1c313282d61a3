import { changesOfTurn, filesOf } from '../../src-renderer/chat/turn-files';
import { standingOf } from '../../src-renderer/review/landing-view';
import { filesOfRun } from '../../src-shared/log/runs';
import { pathsOf } from './files.ts';
import type { Work } from './model.ts';
import type { World } from './world.ts';

export const KINDS = [
  "lost lines of the user's",
  'folder differs from the model',
  'window differs from the folder',
  'main agent was told otherwise',
  'lost reports',
  'doubled reports',
  'steps that failed or never ended',
  'requests that the model refused',
  'a commit garbled a file',
  "a commit holds the user's work",
  "an agent's line was not committed",
  'a commit failed',
  'a hook did not run',
  'the index is not what the user staged',
  'the chat does not show each commit once',
  'work is offered for a commit twice',
] as const;

/** A check that failed. The model cannot predict the folder after one, so a finding ends the sequence. */
export class Finding extends Error {
  readonly kind: string;

  constructor(kind: string, cases: readonly string[]) {
    super(`${kind}: ${cases.slice(0, 6).join('; ')}`);
    this.kind = kind;
  }
}

export function requireNone(kind: (typeof KINDS)[number], cases: readonly string[]): void {
  if (cases.length > 0) throw new Finding(kind, cases);
}

export function checkFolder({ folder, model }: World): void {
  const { differences, lost } = folder.compare(model.folder, model.folders);
  if (lost.length > 0) requireNone("lost lines of the user's", [...differences, ...lost]);
  requireNone('folder differs from the model', differences);
  model.folder = folder.settle(model.folder);
}

/** Returns the files that a card should list: those that landed, or else those that the work would write. */
function filesOfWork({ model }: World, work: Work): string[] {
  return work.state === 'landed' ? pathsOf(...model.standing(work).map(({ change }) => change)) : pathsOf(work.change);
}

function checkWindow(world: World): void {
  const { model, client } = world;
  const cards = model.works.flatMap((work) => {
    const run = world.runOf(work);
    const standing = standingOf(run);
    const isEmpty = work.state === 'landed' && filesOfWork(world, work).length === 0;
    if ((standing === 'warned' ? 'pending' : standing) !== (isEmpty ? 'empty' : work.state))
      return `${work.name} reads ${standing}, and is ${work.state} (${run.reason ?? run.landing.note})`;
    if (work.state === 'undone') return [];
    const said = [...new Set(run.landed.flatMap(({ files }) => files.map(({ path }) => path)))].toSorted().join();
    const landed = pathsOf(...model.standing(work).map(({ change }) => change)).join();
    if (said !== landed) return `${work.name} says that [${said}] have landed, and has landed [${landed}]`;
    const [shown, files] = [[...new Set(filesOfRun(run).map(({ path }) => path))].toSorted(), filesOfWork(world, work)];
    return shown.join() === files.join() ? [] : `${work.name} lists [${shown.join()}], and has [${files.join()}]`;
  });
  const turns = model.turns.flatMap((turn) => {
    const files = pathsOf(...model.standing(turn).map(({ change }) => change));
    const listed = [...filesOf(changesOfTurn(client.transcript, turn.id)).keys()];
    const shown = listed.filter((path) => files.includes(path) || !turn.doubtful.includes(path)).toSorted();
    return shown.join() === files.join() ? [] : `${turn.name} lists [${shown.join()}], and wrote [${files.join()}]`;
  });
  requireNone('window differs from the folder', [...cards, ...turns]);
}

/** Checks that the last report or notice on each run, in the main agent's inbox, agrees with the model. */
function checkMainAgent(world: World): void {
  const { events } = world.client.transcript;
  const inbox = events.flatMap((event) => ('text' in event && event.runId === null ? event.text : []));
  const said = new Map<string, { state?: string; files?: string }>();
  for (const text of inbox) {
    for (const [, id, report] of text.matchAll(/<report id="(\w+)"([^]*?)<\/report>/g)) {
      const files = /[:;] changed ([^;\n]*)/.exec(report)?.[1].replaceAll(/ \(\+\d+ -\d+\)/g, '');
      said.set(id, { state: /^Landing: (\w+)/m.exec(report)?.[1], files });
    }
    for (const [, id, files, state] of text.matchAll(/the work of run (\w+) \(\w+\)(?: on (.*?))? is now (\w+)/g))
      said.set(id, { state, files });
  }
  const deliveries = Map.groupBy(
    events.flatMap((event) => event.delivers ?? []),
    (id) => id,
  );
  const wrong = world.model.works.flatMap((work) => {
    const { id, delivered } = world.runOf(work);
    const { state, files = '' } = said.get(id) ?? {};
    if (!delivered) return [];
    if (state !== work.state) return `${work.name} is ${work.state}, not ${state}`;
    // The main agent may hear of only the latest landing, but never of a file that the run did not land.
    const written = pathsOf(...world.model.entries.filter((entry) => entry.work === work).map(({ change }) => change));
    const others = (files.match(/[\w./-]*\.\w+/g) ?? []).filter((path) => !written.includes(path));
    return state === 'landed' && others.length > 0 ? `${work.name} did not land in ${others.join(', ')}` : [];
  });
  requireNone('main agent was told otherwise', wrong);
  const resumes = Map.groupBy(
    events.filter((event) => event.type === 'run_resumed' && event.report),
    ({ runId }) => runId,
  );
  const doubled = [...deliveries].filter(([id, all]) => all.length > 1 + (resumes.get(id)?.length ?? 0));
  requireNone(
    'doubled reports',
    doubled.map(([id]) => id),
  );
}

export function checkAll(world: World): void {
  requireNone('requests that the model refused', world.server.rejected);
  checkFolder(world);
  checkWindow(world);
  checkMainAgent(world);
}

/** Checks that the main agent has every report. Call it after sending a last message. */
export function checkReports({ client }: World): void {
  const unheard = [...client.transcript.runs.values()].filter(({ delivered }) => !delivered);
  requireNone(
    'lost reports',
    unheard.map(({ goal }) => goal),
  );
}
