import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expectAccessible } from '../helpers/accessible.ts';
import { muster } from '../helpers/command-line.ts';
import { watchDesktop } from '../helpers/desktop.ts';
import { expect, test } from '../helpers/fixtures.ts';

test('the Help menu runs the doctor, whose report is fit to share, and closing Settings stops it', async ({ open }) => {
  const app = await open({
    files: { 'verify.sh': 'echo "Failed in $PWD with API_TOKEN=abc123def"; exit 1\n' },
    settings: { landing: { verifyCommand: 'sh verify.sh' } },
  });
  await (await watchDesktop(app)).chooseFromMenu('doctor');
  const pane = app.page.getByRole('region', { name: 'Doctor' });
  const row = (name: string) => pane.getByRole('listitem', { name, exact: true });
  await expect(pane.getByRole('status')).toHaveText('11 passed, 1 failed.');
  await expect(row('Sandbox')).toContainText('Passed');
  await expect(row('This project')).toContainText(/fails in a fresh workspace.*Failed/);
  await expectAccessible(app);

  await app.button('Copy report').click();
  await expect(app.button('Copied')).toBeVisible();
  const report = await app.electron.evaluate(({ clipboard }) => clipboard.readText());
  expect(report).toMatch(/^Muster \d.*Electron \d/);
  expect(report).toContain('Failed in <project> with API_TOKEN=<secret>');

  app.write('verify.sh', 'sleep 600\n');
  await app.button('Run again').click();
  await expect(row('This project')).toContainText('Running sh verify.sh');
  await expect(row('Landing and undo')).toContainText('Passed');
  await app.button('Close').click();
  await expect.poll(() => readdirSync(join(app.home, 'doctor'))).toEqual([]);
});

test('doctor --json lists the checks, and exits with 0 when all are ok', async ({ prepare }) => {
  const app = await prepare({ settings: { landing: { verifyCommand: 'test -f README.md' } } });
  const { code, lines } = await muster(app, 'doctor', '--json');
  const names = 'settings git snapshot worktree terminal sandbox mktemp stop landing keychain model project'.split(' ');
  expect(lines()).toEqual([{ checks: names.map((name) => ({ name, ok: true, detail: expect.any(String) })) }]);
  expect(code).toBe(0);
});
