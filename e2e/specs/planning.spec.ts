import { expectAccessible } from '../helpers/accessible.ts';
import type { App } from '../helpers/app.ts';
import { expect, test } from '../helpers/fixtures.ts';
import { answered, call, delegate, heard, latestOf, play, requestsOf, write } from '../helpers/play.ts';
import { NO_TERMINAL } from '../helpers/settings.ts';
import { row } from '../helpers/sidebar.ts';
import { gate } from '../model-server/server.ts';

const planOf = (app: App) => app.chat.getByRole('region', { name: 'Plan' });
const taskOf = (app: App, number: number) => planOf(app).getByRole('listitem', { name: `Task ${number}:` });

test('a plan is edited and approved, and then shows its progress', async ({ open }) => {
  const held = gate();
  const tasks = [
    { id: 'cart', goal: 'Write the cart' },
    { id: 'tax', goal: 'Write the tax', after: ['cart'] },
    { goal: 'Write the docs', after: ['tax'] },
  ];
  const app = await open({
    settings: { ...NO_TERMINAL, mode: 'hands-off' },
    script: play({
      'Build a shop': [call('propose_plan', { summary: 'Three parts.', tasks })],
      'Write the basket': [{ ...write('basket.js', 'basket\n'), hold: held.promise }],
      'Write the docs': [],
    }),
  });
  await app.page.getByRole('switch', { name: 'Plan first' }).click();
  await app.send('Build a shop');
  await expect(taskOf(app, 3)).toContainText('worker · local/scripted · after task 2');
  await expect(planOf(app).getByRole('group', { name: 'Limits' })).toContainText('Land by themselves');

  await app.button('Edit task 1').click();
  const editor = planOf(app).getByRole('form', { name: 'Task 1' });
  await expect(editor.getByRole('textbox', { name: 'Goal' })).toBeFocused();
  await editor.getByRole('textbox', { name: 'Goal' }).fill('Write the basket');
  await editor.getByRole('checkbox', { name: 'Write the docs' }).check();
  await app.button('Save task').click();
  await expect(editor.getByRole('alert')).toContainText('in a circle: 1 → 3 → 2 → 1');
  await expect(app.button('Approve and start')).toBeDisabled();
  await expectAccessible(app);
  await editor.getByRole('checkbox', { name: 'Write the docs' }).uncheck();
  await app.button('Save task').click();
  await expect(app.button('Edit task 1')).toBeFocused();
  await app.button('Drop task 2').click();
  await expect(taskOf(app, 3)).toContainText(/after task 1.*without the work of task 2/);

  await expect(row(app, 'Build a shop')).toContainText('Plan waits');
  expect(app.server.requests).toHaveLength(1);
  await app.button('Approve and start').click();
  await expect(taskOf(app, 1)).toContainText('Running');
  await expect(taskOf(app, 3)).toContainText('Queued');
  held.open();
  await answered(app, 'Build a shop');
  await expect(taskOf(app, 1)).toContainText('Landed');
  await expect(taskOf(app, 3)).toContainText('Completed');
  expect(app.read('basket.js')).toBe('basket\n');
  expect(heard(latestOf(app, 'Build a shop'))).toContain('Task 2 ("Write the tax") is dropped');
});

test('a fan-out above the size in Settings waits, can be revised by a message, and declined', async ({ open }) => {
  const app = await open({
    script: play({
      'Check all': [delegate({ goal: 'Check {item}', forEach: ['a', 'b', 'c'] })],
      'Why three': ['There are three files.'],
      'Leave out c': [delegate('Check a', 'Check b')],
    }),
  });
  const limit = (await app.settings('Advanced')).getByRole('spinbutton', { name: 'Ask before a fan-out above' });
  await limit.fill('2');
  await limit.press('Enter');
  await expect.poll(() => app.savedSettings().delegation).toEqual({ askAbove: 2 });
  await app.page.keyboard.press('Escape');

  await app.send('Check all');
  await expect(planOf(app)).toContainText(/more than 2 subagents.*fan-out of 3: a, b, c/);
  await app.send('Why three');
  await expect(app.button('Show plan')).toBeVisible();
  await app.send('Leave out c');
  await expect(taskOf(app, 2)).toContainText('Check b');
  await expect(app.chat).toContainText('Plan: replaced by a later plan');
  await app.button('Decline').click();
  await expect(app.chat).toContainText('Plan: declined');
  await expect(row(app, 'Check all')).not.toContainText('Plan waits');
  expect(requestsOf(app, 'Check all')).toHaveLength(app.server.requests.length);
});
