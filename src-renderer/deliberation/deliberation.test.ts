import { expect, test } from 'vitest';
import type { EventBody } from '../../src-shared/log/events';
import { began, completed, queued, said, transcriptOf } from '../testing/events';
import { currentPhase, phasesOf, stateOf } from './phases';

const deliberationId = 'd';
const started: EventBody = { type: 'deliberation_started', deliberationId, strategy: 'debate', question: 'q' };
const notice = (text): EventBody => ({ type: 'message', runId: null, origin: 'notice', text });
const point = (text): EventBody => ({ type: 'point_added', deliberationId, text });
const ended = (answer): EventBody => ({ type: 'deliberation_ended', deliberationId, answer, missing: [], note: null });
const part = (id, name, phase, round = 0) =>
  queued(id, { batchId: deliberationId, role: { deliberationId, name, phase, round } });

function viewOf(...events: EventBody[]) {
  const { items, runs } = transcriptOf(started, ...events);
  const item = items.find((each) => each.kind === 'deliberation')!;
  const phases = phasesOf(item, [...runs.values()]);
  return { phases, titles: phases.map(({ title }) => title), answer: item.answer };
}

test('a deliberation is one block, also after a retry, and only its own notices are left out', () => {
  const { items } = transcriptOf(
    ...said('q'),
    notice('the debate strategy is answering'),
    started,
    part('a', 'analyst', 'Analysis'),
    ended('first'),
    notice('first'),
    notice('a change has landed'),
    started,
    ended('second'),
    notice('second'),
  );
  expect(items).toMatchObject([
    { kind: 'user' },
    { kind: 'deliberation', ended: { answer: 'second' } },
    { kind: 'aside', text: 'a change has landed' },
  ]);
});

test('phases that are to come show until the end, and a point goes with the phase that takes it up', () => {
  const analysis = [
    part('s', 'coordinator', 'Split'),
    completed('s'),
    part('a', 'analyst', 'Analysis'),
    point('early'),
  ];
  expect(viewOf(...analysis).titles).toEqual(['Split', 'Analysis', 'Round 1', 'Answer']);
  expect(viewOf(...analysis, ended('')).titles).toEqual(['Split', 'Analysis']);

  const rounds = [completed('a'), part('b', 'analyst', 'Round', 1), completed('b'), part('c', 'analyst', 'Round', 2)];
  const { phases } = viewOf(...analysis, ...rounds, point('late'));
  expect(phases.map((phase) => [phase.title, stateOf(phase), ...phase.points.map(({ text }) => text)])).toEqual([
    ['Split', 'completed'],
    ['Analysis', 'completed'],
    ['Round 1', 'completed', 'early'],
    ['Round 2', 'queued'],
    ['Answer', 'queued'],
  ]);
  expect(currentPhase(phases)?.title).toBe('Round 2');
});

test("a retry takes the old answer away, and the specialists' record is never taken for an answer", () => {
  const answered = [
    part('a', 'analyst', 'Analysis'),
    part('z', 'coordinator', 'Answer'),
    completed('z', 'do it'),
    ended('do it'),
  ];
  expect(viewOf(...answered).answer).toBe('do it');
  expect(viewOf(...answered, started).phases.at(-1)).toMatchObject({ title: 'Answer', runs: [] });
  expect(viewOf(...answered, started, ended('## analyst: Analysis')).answer).toBeNull();
});

test('a follow-up to the coordinator leaves the answer as it was given', () => {
  const followed = [part('z', 'coordinator', 'Answer'), completed('z', 'do it'), ended('do it'), began('z')];
  expect(viewOf(...followed).answer).toBe('do it');
  expect(viewOf(...followed, completed('z', 'because')).answer).toBe('do it');
});
