import { expect, test } from 'vitest';
import { isPartial } from '../../src-shared/log/deliberations';
import { exportMarkdown } from '../orchestrator/conversation/export';
import { drive, never } from '../orchestrator/testing/harness';
import { deliberating } from './testing/deliberating';

const DOWN = { status: 400, error: 'down' };
const CHOICE = JSON.stringify({ agents: ['researcher', 'analyst', 'visionary'] });
const all = (phase) => ['researcher', 'analyst', 'visionary'].map((name) => `${name} ${phase}`);
/** For each strategy: one part of each phase, and all the parts that a whole answer is written from. */
const STRATEGIES = {
  collaborate: [
    ['researcher research', 'analyst view'],
    ['researcher Research', 'analyst Perspectives', 'visionary Perspectives'],
  ],
  debate: [
    ['coordinator split', 'analyst view', 'analyst round'],
    ['coordinator Split', ...all('Analysis'), ...all('Round 1'), ...all('Round 2')],
  ],
  council: [['main choose', 'analyst view'], all('Council')],
};

const lastEnding = ({ journal }) => journal.all('deliberation_ended').at(-1);
const retry = (chat) => chat.finish('deliberation.retry', { runId: lastEnding(chat).missing[0].runId });
const toldMain = ({ journal }) => journal.eventsOf(null).findLast(({ type }) => type === 'message').text;

/** Leaves the log as a crash does, with nothing written from here on, and recovers it. */
async function crash(chat) {
  chat.journal.fail(new Error('The power went.'));
  await chat.conversation.idle();
  await chat.act(() => {});
}

const HOWS = { Stop: (chat) => chat.stop(), 'a crash': crash, 'a failure': null };

/** Has a part hang or fail, sets the work going, and ends it in the given way. */
async function spoil(h, answers, part, how, begin) {
  const reached = Promise.withResolvers<void>();
  const usual = answers[part];
  answers[part] = () => (reached.resolve(), HOWS[how] ? { hold: never } : DOWN);
  await begin();
  await reached.promise;
  await HOWS[how]?.(h);
  await h.conversation.idle();
  answers[part] = usual;
}

test.each(Object.keys(STRATEGIES).flatMap((strategy) => Object.keys(HOWS).map((how) => [strategy, how])))(
  '%s is partial after %s in any phase, and one Retry makes it whole',
  async (strategy, how) => {
    const [phases, whole] = STRATEGIES[strategy];
    const answers = { 'main choose': CHOICE };
    const h = await deliberating(answers);
    for (const part of [...phases, 'coordinator answer']) {
      // The usual specialists stand in for a council that could not be chosen, and that answer is whole.
      if (part === 'main choose' && how === 'a failure') continue;
      await spoil(h, answers, part, how, () => h.send(`/${strategy} q`));
      expect(isPartial(h.ended()), part).toBe(true);
      expect(toldMain(h), part).toContain('It is partial');
      expect(toldMain(h), part).toContain(h.ended().answer);

      await retry(h);
      expect(h.ended(), part).toMatchObject({ answer: 'said by coordinator answer', missing: [], partial: false });
      const heard = [...h.part('coordinator answer').first.matchAll(/^## (\w+): (.*)$/gm)];
      expect(heard.map(([, name, phase]) => `${name} ${phase}`).toSorted(), part).toEqual(whole.toSorted());
    }
    expect(h.parts()).not.toContain('main');
  },
);

test('a Retry that fails, is stopped or crashes leaves the partial answer standing', async () => {
  const answers = { 'analyst view': DOWN, 'coordinator answer': 'the first answer' };
  const h = await deliberating(answers);
  await h.turn('/collaborate q');
  answers['analyst view'] = undefined;
  answers['coordinator answer'] = 'the second answer';
  const [{ runId }] = h.ended().missing;
  for (const part of ['analyst view', 'coordinator answer']) {
    for (const how of Object.keys(HOWS)) {
      await spoil(h, answers, part, how, () => h.command('deliberation.retry', { runId }));
      expect(h.ended(), `${how} in ${part}`).toMatchObject({
        answer: 'the first answer',
        partial: true,
        missing: expect.arrayContaining([expect.objectContaining({ runId })]),
      });
      expect(toldMain(h)).toMatch(/the first answer[^]*analyst is missing[^]*the earlier one stands/);
    }
  }
  await retry(h);
  expect(h.ended()).toMatchObject({ answer: 'the second answer', missing: [], note: null });
});

test('the retried answer is the only one that is sent and exported, also after a later turn is edited', async () => {
  const answers = { 'analyst view': DOWN, 'coordinator answer': 'the first answer' };
  const h = await deliberating(answers);
  await h.turn('/collaborate q');
  await h.turn('a later message');
  Object.assign(answers, { 'analyst view': undefined, 'coordinator answer': 'the second answer' });
  await retry(h);
  expect(h.part('coordinator answer').first).not.toContain('the first answer');
  await h.turn('an edited message', { replaces: h.journal.all('turn_started').at(-1).turnId });
  const sent = [h.mainText(), exportMarkdown(h.journal, h.conversation.info()).split('## Subagent')[0]];

  await h.engine.close();
  const reopened = drive(h.start(), h.conversation.info().id);
  await reopened.turn('once more');
  await reopened.turn('/collaborate another');
  for (const text of [...sent, h.mainText(), h.part('researcher research').first])
    expect(text.match(/the \w+ answer/g).filter((words) => /first|second/.test(words))).toEqual(['the second answer']);
});

test('a council that a limit kept from sitting is partial, and goes on with the members that were named', async () => {
  const h = await deliberating({}, { delegation: { maxRunsPerTurn: 2 } });
  await h.turn('q', { strategy: 'council', agents: ['reviewer', 'analyst', 'visionary'] });
  expect(h.ended()).toMatchObject({ missing: [], partial: true });
  h.set('delegation.maxRunsPerTurn', 20);
  await h.finish('deliberation.resume', { deliberationId: h.ended().deliberationId });
  expect(h.ended()).toMatchObject({ partial: false, note: null });
  expect(h.parts().toSorted()).toEqual(['analyst view', 'coordinator answer', 'reviewer view', 'visionary view']);
  await expect(h.command('deliberation.resume', { deliberationId: h.ended().deliberationId })).rejects.toThrow(
    'nothing to retry',
  );
});
