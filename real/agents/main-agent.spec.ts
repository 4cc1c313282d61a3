import { setTimeout as delay } from 'node:timers/promises';
import { expect } from '../../e2e/helpers/fixtures.ts';
import { answered, ask, turn, write } from '../../e2e/helpers/play.ts';
import { gate } from '../../e2e/model-server/server.ts';
import { AGENTS } from './agents.ts';
import { lastHeard, requestsFor, runsOf, test } from './fixture.ts';

const reportsIn = (text: string) => [...text.matchAll(/<report id=\\?"(\w+)/g)].map(([, id]) => id);

for (const agent of AGENTS) {
  const asMain = { model: `${agent.id}/default`, mode: 'work-along' };
  const task = (goal: string) => ({ goal, model: 'local/scripted', tools: ['write'] });

  test(`${agent.id} as the main agent asks before an edit that can be undone, and gets each report once`, async ({
    start,
  }) => {
    const later = gate();
    const { app, alive } = await start(
      {
        'Add a note': [agent.write('note.txt', 'Noted')],
        'Split the work': [
          agent.served('subagent', { tasks: [task('Do it now')] }),
          agent.served('subagent', { tasks: [task('Do it later')], background: true }),
        ],
        'Do it now': [write('now.txt', 'Now\n')],
        'Do it later': [{ text: 'Late.', hold: later.promise }],
        'Reports from your subagents': [],
        'Sum up': [],
      },
      asMain,
    );
    await app.send('Add a note');
    await expect(app.button('Allow once')).toBeVisible();
    expect(app.read('note.txt')).toBeNull();
    await app.button('Allow once').click();
    await answered(app, 'Add a note');
    expect(app.read('note.txt')).toBe('Noted\n');
    await app.button('Diff', app.chat).click();
    await expect(app.page.getByRole('dialog')).toContainText('Noted');
    await app.page.keyboard.press('Escape');
    await app.button('Undo turn').click();
    await app.button('Undo turn', app.page.getByRole('dialog')).click();
    await expect.poll(() => app.read('note.txt')).toBeNull();

    await app.send('Split the work');
    await expect(app.chat).toContainText('Done: Split the work');
    later.open();
    await answered(app, 'Reports from your subagents');
    await turn(app, 'Sum up');
    const runs = await runsOf(app);
    expect(runs).toMatchObject([{ landing: { state: 'pending' } }, { summary: 'Late.' }]);
    expect(reportsIn(lastHeard(app, 'Sum up'))).toEqual(runs.map(({ id }) => id));
    // Muster cannot count an agent's own subagents, and can turn off all but Gemini CLI's.
    const offered = JSON.stringify(requestsFor(app, 'Sum up').at(-1)!.body.tools);
    expect(offered).not.toMatch(/"name":"(Agent|task)"|spawn_agent|multi.agent/i);
    await app.quit();
    expect(alive()).toEqual([]);
  });

  // The next test waits in real time, so it runs only on request.
  if (!process.env.MUSTER_LONG_WAITS) continue;
  test(`${agent.id} as the main agent gets the report of a run that takes over a minute`, async ({ start }) => {
    const wait = agent.served('subagent_control', { action: 'wait' });
    const { app } = await start(
      {
        Wait: [agent.served('subagent', { tasks: [task('Take long')] }), wait, 'It has reported.'],
        'Take long': [() => ({ text: 'At last.', hold: delay(70_000) })],
      },
      asMain,
    );
    await app.send('Wait');
    await expect(app.chat).toContainText('It has reported.', { timeout: 150_000 });
    await ask(app, 'Take stock', 'Done: Wait');
    expect(reportsIn(lastHeard(app, 'Wait'))).toEqual((await runsOf(app)).map(({ id }) => id));
  });
}
