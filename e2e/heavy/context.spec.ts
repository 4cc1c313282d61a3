import { expect, test } from '../app.ts';
import { gate } from '../model-server/server.ts';

test('the header shows what the cache served, and /compact empties the meter, or says why it could not', async ({
  launch,
}) => {
  const summary = gate();
  let isRefusing = true;
  const app = await launch({
    script({ system }) {
      if (!system.startsWith('You summarise'))
        return { text: 'Sawn.', usage: { input: 11_990, cached: 9000, output: 10 } };
      return isRefusing ? { status: 400, error: 'Not today' } : { text: 'The oak is sawn.', hold: summary.promise };
    },
    settings: { context: { compactAtTokens: 24_000 } },
  });
  const meter = app.page.getByRole('meter', { name: 'Context used' });
  await app.send('Saw the oak');
  await expect(app.page.getByText(/tokens, 9.* cached/)).toBeVisible();
  await expect(meter).toHaveAttribute('aria-valuenow', '50');

  await app.send('/compact');
  await expect(app.chat).toContainText(/The conversation was not compacted.*Not today/);
  isRefusing = false;
  await app.send('/compact keep the measurements');
  await expect(app.chat.getByRole('status')).toHaveText('Summing up…');
  summary.open();
  await app.chat.getByText('Earlier messages were summed up').click();
  await expect(app.chat).toContainText('The oak is sawn.');
  expect(Number(await meter.getAttribute('aria-valuenow'))).toBeLessThan(20);
});
