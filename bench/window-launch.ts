import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { type App, expect } from '../e2e/helpers/app.ts';
import { type Figure, median, medianOf } from './figures.ts';
import { PATIENCE_MS, prepareApp, untilWarm } from './session.ts';
import { SMALL_PROJECT } from './speed.ts';

const ENTRY = resolve(import.meta.dirname, '..', process.env.MUSTER_BUILD ?? 'out', 'main', 'index.js');
const LAUNCHER = join(import.meta.dirname, 'fixtures', 'timed-launch.js');
/** The first launches fill the caches of compiled code. */
const UNTIMED = 3;

type Measure = 'ms' | 'cpuMs' | 'engineMs';

/** No debugger is attached, because it would add the same long wait to both sides. */
async function timeLaunch(app: App, blank: boolean): Promise<Record<Measure, number>> {
  const args = [
    LAUNCHER,
    app.project,
    '--disable-gpu',
    `--user-data-dir=${join(app.home, blank ? 'blank' : 'profile')}`,
  ];
  if (process.getuid?.() === 0) args.push('--no-sandbox');
  const env = { ...process.env, ELECTRON_RUN_AS_NODE: undefined, MUSTER_HOME: app.home, MUSTER_LOCAL_SERVERS: '' };
  const start = Date.now();
  const { stdout } = await promisify(execFile)(process.execPath, args, {
    env: { ...env, TIMED_ENTRY: blank ? undefined : ENTRY },
    timeout: PATIENCE_MS,
  });
  const [, at, cpu, answered] =
    /^ready (\d+) (\S+) (\d+)$/m.exec(stdout) ?? assert.fail('The window never became ready.');
  return { ms: Number(at) - start, cpuMs: Number(cpu) * 1000, engineMs: Number(answered) - start };
}

export async function launching(repeats: number): Promise<Figure[]> {
  await using app = await prepareApp(SMALL_PROJECT);
  await app.start();
  await app.send('Hello?');
  await expect(app.chat).toContainText('Hello.');
  await untilWarm(app);
  await app.quit();

  const pairs = [];
  for (let left = UNTIMED + repeats * 3; left > 0; left--)
    pairs.push({ blank: await timeLaunch(app, true), muster: await timeLaunch(app, false) });
  const timed = pairs.slice(UNTIMED);
  const times = (side: 'blank' | 'muster', key: Measure): number[] => timed.map((pair) => pair[side][key]);
  const ratio = (key: Measure): number => median(times('muster', key)) / median(times('blank', key));
  return [
    medianOf('A blank Electron window', times('blank', 'ms'), 'ms'),
    medianOf('A usable composer', times('muster', 'ms'), 'ms'),
    { name: 'Against the blank window', value: ratio('ms'), unit: '×', target: 1.75 },
    medianOf("The engine's next answer", times('muster', 'engineMs'), 'ms'),
    { name: 'Processor time, against the blank window', value: ratio('cpuMs'), unit: '×' },
  ];
}
