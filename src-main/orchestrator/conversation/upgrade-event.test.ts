import { expect, test } from 'vitest';
import { upgradeEvent } from './upgrade-event';

const ended = (reason: string) => ({ type: 'run_ended', runId: 'a', state: 'aborted', reason, summary: '' });
const notice = (text: string) => ({ type: 'message', runId: null, origin: 'notice', text });
const warning = (message: string) => ({ type: 'warning', runId: 'a', problem: { message } });

test.each([
  [ended('Interrupted: Muster closed while it was under way.'), { code: 'interrupted' }],
  [ended('Stopped by the user.'), { code: 'stopped' }],
  [{ type: 'tool_ended', isError: true, text: 'The user said no. Do not try it another way.' }, { code: 'declined' }],
  [{ type: 'tool_ended', isError: true, text: 'Stopped by the user.' }, { code: 'stopped' }],
  [ended('OpenAI has no model "gpt-1" (not found). Choose another in Settings → Models.'), { code: 'no_such_model' }],
  [warning('local has no model "old". Choose another in Settings → Models.'), { problem: { code: 'no_such_model' } }],
  [warning('Its changes could not be captured (EACCES).'), { keptWorktree: true }],
  [{ type: 'deliberation_ended', note: 'The debate reached its time limit of 60 seconds.' }, { code: 'debate_time' }],
  [
    notice('From the app: the debate strategy is answering that message, so do not act on it yourself.'),
    { topic: 'handed_over' },
  ],
  [
    notice('These instructions hold for the files that you are working on, and win over more general ones.'),
    { topic: 'instructions' },
  ],
  [
    notice('From the app: Muster has been started anew, so the background jobs that you started earlier are gone.'),
    { topic: 'jobs_gone' },
  ],
  [
    { type: 'tool_ended', isError: true, text: 'Interrupted: Muster closed before this call had a result.' },
    { interrupted: true },
  ],
  [
    { type: 'leftovers', notes: ['It left work in a git stash, which is no part of its change.'] },
    { hasLeftWork: true },
  ],
])('an older event gets the field that its words stood for: %j', (event, fields) => {
  expect(upgradeEvent(event)).toMatchObject(fields);
});

test.each([
  ended('It reached its step limit of 3 steps (maxSteps).'),
  { ...notice('From the app: x, so do not act on it yourself.'), origin: 'user' },
  { type: 'tool_ended', isError: false, text: 'Interrupted: Muster closed before this call had a result.' },
])('any other event stays as it is: %j', (event) => {
  expect(upgradeEvent(event)).toBe(event);
});
