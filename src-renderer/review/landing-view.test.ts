import { expect, test } from 'vitest';
import type { EventBody } from '../../src-shared/log/events';
import type { Landing } from '../../src-shared/log/runs';
import {
  began,
  byId,
  captured,
  completed,
  finished,
  landingBecame,
  queued,
  run,
  transcriptOf,
} from '../testing/events';
import { describeHeld, landingActions, readyToLand, runsWithChanges, standingOf } from './landing-view';

const group = { id: 'g', kind: 'attempts' as const, label: '' };

test('"Land all" leaves out whatever needs a decision of its own', () => {
  const runs = [
    finished('ready', ['a']),
    finished('best', ['a'], undefined, { group, rank: 1 }),
    finished('rival', ['a'], undefined, { group, rank: 2 }),
    finished('held', ['a'], { state: 'pending', held: true }),
    finished('conflict', ['a'], { state: 'conflict' }),
    finished('half-done', ['a'], undefined, { state: 'aborted' }),
    finished('resumed', ['a'], undefined, { state: 'running' }),
    finished('orphan', ['a'], undefined, { parentId: 'ready' }),
    run('parent', { state: 'running' }),
    finished('nested', ['a'], undefined, { parentId: 'parent' }),
    finished('warned', ['a'], { state: 'pending', warning: 'The branch has changed.' }),
  ];
  expect(readyToLand(runs, byId(...runs)).map(({ id }) => id)).toEqual(['ready', 'best', 'orphan']);
});

test('clearing a card hides no work that can be landed or undone', () => {
  const cleared = { cleared: true };
  const runs = [finished('a', ['x'], undefined, cleared), finished('b', ['x'], { state: 'landed' }, cleared), run('c')];
  expect(runsWithChanges(runs).map(({ id }) => id)).toEqual(['a', 'b']);
});

test.each<[Landing, string[]]>([
  [{ state: 'pending' }, ['Land', 'Discard']],
  [{ state: 'pending', held: true }, ['Land anyway', 'Discard']],
  [{ state: 'verify_failed' }, ['Verify and land', 'Land anyway', 'Discard']],
  [{ state: 'conflict' }, ['Retry landing', 'Keep my lines', "Take the subagent's", 'Discard']],
])('%j offers %j, and nothing while the run is live', (landing, labels) => {
  expect(landingActions(finished('a', ['x'], landing)).map(({ label }) => label)).toEqual(labels);
  expect(landingActions(finished('a', ['x'], landing, { state: 'running' }))).toEqual([]);
});

test.each([
  ['already_failing', 'discarded', 'Land this one'],
  ['could_not_run', 'discarded', 'Land this one'],
  ['failed', 'ruled_out', 'Land anyway'],
] as const)('an attempt that lost after %s is %s, and offers %s', (outcome, standing, action) => {
  const verification = { command: 'make', outcome, output: '' };
  const lost = finished('a', ['x'], { state: 'discarded', verification }, { group });
  expect([standingOf(lost), landingActions(lost).map(({ label }) => label)]).toEqual([standing, [action]]);
});

test('held changes are not said to pass together where verify could not run', () => {
  const held = (outcome) =>
    ['a', 'b'].map((id) =>
      finished(id, [id], { state: 'verify_failed', verification: { command: 'x', outcome, output: '' } }),
    );
  expect(describeHeld(held('failed'))).toContain('together');
  expect(describeHeld(held('could_not_run'))).toBe('Verify holds 2 changes.');
});

/** What the window makes of run "a" after these events. */
function viewOf(...events: EventBody[]) {
  const { runs } = transcriptOf(...events);
  const own = runs.get('a')!;
  return {
    standing: standingOf(own),
    actions: landingActions(own).map(({ label }) => label),
    listed: runsWithChanges([...runs.values()]).includes(own),
  };
}

test("a worker's change has an Undo of its own only where it landed in the project", () => {
  const worked = [queued('lead'), began('lead'), queued('a', { parentId: 'lead' }), captured('a', 'x'), completed('a')];
  const landed = landingBecame('a', 'landed');
  expect(viewOf(...worked, landed, completed('lead'))).toEqual({ standing: 'in_parent', actions: [], listed: false });
  const late = [...worked, completed('lead'), landed];
  expect(viewOf(...late)).toEqual({ standing: 'landed', actions: ['Undo'], listed: true });
  expect(viewOf(...late, landingBecame('a', 'undone'))).toMatchObject({ actions: ['Land after all'], listed: true });
});

test('landed work keeps its Undo, whatever becomes of a follow-up', () => {
  const landed = [queued('a'), captured('a', 'x'), completed('a'), landingBecame('a', 'landed')];
  const followed = [...landed, began('a'), captured('a', 'y'), completed('a')];
  expect(viewOf(...landed).actions).toEqual(['Undo']);
  expect(viewOf(...landed, began('a')).actions).toEqual([]);
  expect(viewOf(...followed).actions).toEqual(['Land', 'Discard', 'Undo earlier work']);
  expect(viewOf(...followed, landingBecame('a', 'discarded')).actions).toEqual(['Land the follow-up', 'Undo']);
  expect(viewOf(...followed, captured('a'))).toEqual({ standing: 'landed', actions: ['Undo'], listed: true });
  expect(viewOf(...followed, landingBecame('a', 'undone')).actions).toEqual(['Land after all']);
});
