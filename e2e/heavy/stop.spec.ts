import { expect, test } from '../app.ts';
import { endless, inBackground, latestOf, openCard, play, requestsOf, shell, turn, write } from '../play.ts';
import { stubborn } from '../stubborn.ts';

test.skip(process.platform !== 'linux', 'Processes are counted in /proc.');

test('Stop ends every request and process and lands nothing, and so do quitting and being killed', async ({
  launch,
}) => {
  const [alone, child, main] = [stubborn(), stubborn(), stubborn()];
  const app = await launch({
    settings: ({ server }) => ({
      mode: 'hands-off',
      delegation: { maxConcurrent: 4 },
      // A cool-down is shared by all who use a provider.
      providers: Object.fromEntries(
        ['local', 'busy'].map((name) => [name, { kind: 'openai-compatible', baseUrl: server.url }]),
      ),
    }),
    script: play({
      'Start them all': [
        inBackground(
          'Serve alone',
          'Edit and serve',
          'Stream on',
          { goal: 'Back off', model: 'busy/scripted' },
          'Go next',
          'Wait in line',
        ),
      ],
      'Serve alone': [shell(alone.command)],
      'Edit and serve': [write('half.txt', 'Half done\n'), shell(child.command)],
      'Stream on': [endless('So far so good')],
      'Back off': [{ status: 429, error: 'Slow down.', headers: { 'retry-after': '290' } }],
      'Go next': [endless('My turn')],
      'Anyone there?': [],
      'Serve twice': [inBackground('Serve as a child'), shell(main.command)],
      'Serve as a child': [shell(child.command)],
    }),
  });
  const { server } = app;

  await test.step('children run, stream, back off and queue while the main agent is idle', async () => {
    await app.send('Start them all');
    await expect(app.chat).toContainText('Done: Start them all');
    await app.page.getByRole('button', { name: /^6 subagents/ }).click();
    await expect.poll(() => [alone.alive(), child.alive()]).toEqual([3, 3]);
    await expect(app.card('Go next')).toContainText('Queued');
    await expect(await openCard(app, 'Back off')).toContainText(/Retrying in \d+ s \(attempt 1\)/);
  });

  await test.step("a card's Stop ends that one, and the next takes its place", async () => {
    await app.button('Stop subagent', app.card('Serve alone')).click();
    await expect(app.card('Serve alone')).toContainText('Aborted');
    expect([alone.alive(), child.alive()]).toEqual([0, 3]);
    await server.waitFor(({ first }) => first.startsWith('Go next'));
    await expect(app.card('Wait in line')).toContainText('Queued');
  });

  await test.step('Stop ends the rest', async () => {
    const asked = server.requests.length;
    await app.button('Stop').click();
    await expect(app.card('Edit and serve')).toContainText('Aborted');
    expect(child.alive()).toBe(0);
    await expect(app.page.getByRole('article').filter({ hasText: 'Stopped by the user.' })).toHaveCount(6);
    await expect(app.button('Stop')).toBeHidden();
    await Promise.all(['Stream on', 'Go next'].map((goal) => latestOf(app, goal).closed));
    await expect(await openCard(app, 'Stream on')).toContainText('So far so good');

    await turn(app, 'Anyone there?');
    expect(server.requests).toHaveLength(asked + 1);
    expect(requestsOf(app, 'Wait in line')).toEqual([]);
    expect(app.read('half.txt')).toBeNull();
    await app.button('Land', app.card('Edit and serve')).click();
    await expect.poll(() => app.read('half.txt')).toBe('Half done\n');
  });

  await test.step('quitting leaves no process, in the sandbox or out of it', async () => {
    await app.send('Serve twice');
    await expect.poll(() => [child.alive(), main.alive()]).toEqual([3, 3]);
    await app.quit();
    expect([child.alive(), main.alive()]).toEqual([0, 0]);
  });

  await test.step('nor does being killed', async () => {
    await app.start();
    await app.send('Serve twice');
    await expect.poll(() => [child.alive(), main.alive()]).toEqual([3, 3]);
    await app.kill();
    await expect.poll(() => [child.alive(), main.alive()]).toEqual([0, 0]);
  });
});
