import { watchDesktop } from '../helpers/desktop.ts';
import { expect, test } from '../helpers/fixtures.ts';
import { call, play, write } from '../helpers/play.ts';
import { row } from '../helpers/sidebar.ts';

test('a plan with no subagents is announced, survives a crash with its edit, and is carried out', async ({
  launch,
}) => {
  const steps = ['Write the note', 'Remove the readme'];
  const app = await launch({
    settings: { mode: 'hands-off' },
    script: play({
      'Add a note': [call('propose_plan', { summary: 'One note.', steps }), write('note.txt', 'Noted\n')],
    }),
  });
  const desktop = await watchDesktop(app);
  await desktop.setFocused(false);
  await app.page.getByRole('switch', { name: 'Plan first' }).click();
  await app.send('Add a note');
  await app.button('Drop task 2').click();
  await expect(app.button('Restore task 2')).toBeVisible();
  await expect.poll(desktop.notifications).toEqual(['Add a note | A plan waits for you: One note.']);

  await app.kill();
  await app.start();
  await expect(row(app, 'Add a note')).toContainText('Plan waits');
  await expect(app.page.getByRole('switch', { name: 'Plan first' })).toBeChecked();
  await expect(app.button('Restore task 2')).toBeVisible();
  await app.button('Approve and start').click();
  await expect(app.chat.getByRole('listitem', { name: 'Task 1:' })).toContainText('Finished');
  expect(app.read('note.txt')).toBe('Noted\n');
});
