import { expect, test } from 'vitest';
import type { EventBody } from '../../src-shared/log/events';
import { began, captured, completed, landingBecame, queued, transcriptOf } from '../testing/events';
import { changedTurns, changesOfTurn, filesOf } from './turn-files';

const change = { base: 'a', result: 'b' };
const edited = (paths: string[], deleted?: string[], turnId = 'turn'): EventBody => ({
  type: 'project_edited',
  turnId,
  change,
  paths,
  deleted,
});
const lands = (id: string, ...paths: string[]) => [captured(id, ...paths), landingBecame(id, 'landed')];
const filesAfter = (...events: EventBody[]) => filesOf(changesOfTurn(transcriptOf(...events), 'turn'));

test("a turn's files are the main agent's edits and what landed in the project", () => {
  const transcript = transcriptOf(
    edited(['e', 'a']),
    edited(['f'], [], 'undone'),
    { type: 'turn_undone', turnId: 'undone' },
    queued('landed'),
    ...lands('landed', 'a', 'b'),
    queued('lead'),
    began('lead'),
    queued('early', { parentId: 'lead' }),
    queued('late', { parentId: 'lead' }),
    ...lands('early', 'c'),
    captured('lead', 'c'),
    completed('lead'),
    ...lands('late', 'd'),
  );
  expect(changedTurns(transcript)).toEqual(['turn']);
  expect([...filesOf(changesOfTurn(transcript, 'turn')).keys()]).toEqual(['a', 'b', 'd', 'e']);
});

test('every landing of a run counts until it is undone, and a follow-up only once it has landed', () => {
  const followed = [queued('a'), ...lands('a', 'x'), captured('a', 'y')];
  const twice = [...followed, landingBecame('a', 'landed')];
  expect([...filesAfter(...followed).keys()]).toEqual(['x']);
  expect([...filesAfter(...twice).keys()]).toEqual(['x', 'y']);
  expect(changedTurns(transcriptOf(...twice, landingBecame('a', 'undone')))).toEqual([]);
});

test('a file is deleted if whoever changed it last deleted it', () => {
  const files = filesAfter(
    edited(['own', 'restored'], ['own', 'restored']),
    queued('a'),
    ...lands('a', 'restored', 'tidied', '-theirs', '-rewritten'),
    edited(['tidied', 'rewritten'], ['tidied']),
  );
  expect(Object.fromEntries(files)).toEqual({
    own: true,
    restored: false,
    tidied: true,
    theirs: true,
    rewritten: false,
  });
});
