import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '../app.ts';
import { answered, delegate, endless, heard, openCard, play, requestsOf, write } from '../play.ts';

const tools = ['read', 'write'];

test('after a crash one Resume takes up the batch, on the model that is set now', async ({ launch }) => {
  let crashed = false;
  const finish = () => (crashed ? 'Ready.' : endless('Working'));
  const app = await launch({
    settings: { mode: 'run-it-yourself' },
    script: play({
      'Do all': [
        delegate(
          { goal: 'Lay the base', id: 'base', tools },
          { goal: 'Build on it', after: ['base'], tools },
          { goal: 'Work beside it', tools },
        ),
      ],
      'Lay the base': [write('base.txt', 'Base\n'), finish],
      'Build on it': [write('top.txt', 'Top\n')],
      'Work beside it': [finish],
    }),
  });
  await app.send('Do all');
  await app.server.waitFor(() => requestsOf(app, 'Lay the base').length === 2);
  await app.kill();
  crashed = true;
  const path = join(app.home, 'settings.json');
  writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, 'utf8')), model: 'local/newer' }));
  await app.start();
  await app.panel('Subagents');
  await expect(app.button('Resume all')).toBeVisible();
  await app.button('Resume', app.card('Work beside it')).click();
  await answered(app, 'Do all');
  expect([app.read('base.txt'), app.read('top.txt')]).toEqual(['Base\n', 'Top\n']);
  expect(requestsOf(app, 'Build on it').map((request) => [request.model, heard(request).includes('Ready.')])).toEqual(
    Array(2).fill(['newer', true]),
  );
  await expect(await openCard(app, 'Lay the base')).toContainText('resumed on local/newer in place of local/scripted');
});

test('Retry failed leaves alone a run that the user stopped', async ({ launch }) => {
  const answers = [{ status: 400, error: 'Not now' }, 'Fine.'];
  const app = await launch({
    script: play({
      'Check both': [delegate({ goal: 'Check {item}', forEach: ['one', 'two'], tools: ['read'] })],
      'Check one': [endless('Checking')],
      'Check two': [() => answers.shift()!],
    }),
  });
  await app.send('Check both');
  await app.server.waitFor(({ first }) => first.startsWith('Check one'));
  await app.panel('Subagents');
  await app.button('one: Running').click();
  await app.button('Stop subagent').click();
  await answered(app, 'Check both');
  await app.button('Retry failed').click();
  await expect(app.button('two: Completed')).toBeVisible();
  await expect(app.button('one: Aborted')).toBeVisible();
  expect(requestsOf(app, 'Check one')).toHaveLength(1);
});
