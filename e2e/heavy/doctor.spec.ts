import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { processes } from '../../src-main/common/testing/processes.ts';
import type { App } from '../helpers/app.ts';
import { muster } from '../helpers/command-line.ts';
import { expect, test } from '../helpers/fixtures.ts';

/** The odd number tells this command from every other test's. */
const SLEEP = 'sleep 617';
const sleepers = () => processes().filter(({ command }) => command === `${SLEEP.replace(' ', '\0')}\0`);
const scratchIn = ({ home }: App) => readdirSync(join(home, 'doctor'));

test('doctor reports broken settings, and Ctrl+C or a crash leaves nothing', async ({ prepare }) => {
  const app = await prepare({ settings: { landing: { verifyCommand: SLEEP } } });
  const [stopped, killed] = [muster(app, 'doctor', '--json'), muster(app, 'doctor')];
  await expect.poll(sleepers).toHaveLength(2);

  stopped.child.kill('SIGINT');
  const { code, lines, err } = await stopped;
  expect([code, err]).toEqual([130, expect.stringContaining(`Running \`${SLEEP}\``)]);
  expect(lines()[0].checks.filter(({ ok }: { ok: boolean }) => !ok)).toEqual([
    { name: 'project', ok: false, detail: 'Not tried. The checks were stopped.' },
  ]);
  expect([sleepers().length, scratchIn(app).length]).toEqual([1, 2]);

  process.kill(processes().find(({ parent }) => parent === killed.child.pid)!.pid, 'SIGKILL');
  await killed;
  await expect.poll(sleepers).toEqual([]);

  writeFileSync(join(app.home, 'settings.json'), '{');
  const last = await muster(app, 'doctor');
  expect(last.out).toMatch(/✗ Failed +Settings[^]+✓ Passed +Git[^]+– Not tried +Model/);
  expect(last.out).toMatch(/\n9 passed, 1 failed, 2 not tried\.\n$/);
  expect([last.code, scratchIn(app)]).toEqual([1, []]);
});
