import assert from 'node:assert/strict';
import { setTimeout as delay } from 'node:timers/promises';
import type { App } from '../../e2e/helpers/app.ts';
import type { Sshd } from '../../src-main/workspaces/ssh/testing/sshd.ts';
import { type Figure, median, medianOf } from '../figures.ts';
import { stateOf } from '../probes.ts';
import { call, takeResult, timeSubagent } from './run.ts';

const DELAY_MS = 100;
const ROUND_TRIP_MS = 2 * DELAY_MS;
const CALLS_FOR_CPU = 30;
const NOTE = 'note.txt';

interface Step {
  name: string;
  args: object;
  /** The call's result must hold this text. */
  shows?: string;
}

/** Each step needs what the one before it did, here or on the other machine. */
function stepsOf(round: number): Step[] {
  const [written, edited, added] = ['written', 'edited', 'added'].map((word) => `${word}-${round}`);
  return [
    { name: 'write_file', args: { path: NOTE, content: `${written}\n` } },
    { name: 'edit_file', args: { path: NOTE, oldText: written, newText: edited } },
    { name: 'terminal', args: { command: `cat ${NOTE}; echo ${added} >>${NOTE}` }, shows: edited },
    { name: 'grep', args: { pattern: added }, shows: NOTE },
    { name: 'read_file', args: { path: NOTE }, shows: added },
  ];
}

/** Times each tool from the reply that calls it to the next request, in rounds without and with a delay on the wire. */
export async function roundTrips(app: App, sshd: Sshd, machine: string, repeats: number): Promise<Figure[]> {
  // The first round starts the shell, and is not counted.
  const delays = [0, ...Array.from({ length: repeats }, () => [0, DELAY_MS]).flat()];
  const steps = delays.flatMap((delayMs, round) => stepsOf(round).map((step) => ({ ...step, delayMs, round, ms: 0 })));
  let calledAt = 0;
  await timeSubagent(app, machine, async ({ step, last }) => {
    const [previous, next] = [steps[step - 1], steps[step]];
    if (previous) previous.ms = performance.now() - calledAt;
    if (previous?.shows) assert.ok(last.text.includes(previous.shows), `${previous.name} answered: ${last.text}`);
    // Bytes that are still delayed would hold up the next round.
    if (sshd.delayMs > 0 && !next?.delayMs) await delay(ROUND_TRIP_MS);
    sshd.delayMs = next?.delayMs ?? 0;
    calledAt = performance.now();
    return next ? call(next.name, next.args) : 'Done.';
  });
  takeResult(app, NOTE, `edited-${delays.length - 1}\nadded-${delays.length - 1}\n`);

  return stepsOf(0).flatMap(({ name }): Figure[] => {
    const counted = steps.filter((step) => step.name === name && step.round > 0);
    const [near, far] = [0, DELAY_MS].map((ms) =>
      counted.filter(({ delayMs }) => delayMs === ms).map((each) => each.ms),
    );
    const samples = far.map((ms, index) => (ms - near[index]) / ROUND_TRIP_MS);
    return [
      medianOf(`Baseline: ${name} over SSH, with no delay`, near, 'ms'),
      { name: '  round trips, to the nearest whole', value: Math.round(median(samples)), unit: '', target: 1, samples },
    ];
  });
}

/** Measures the main process and its ended children over many commands that change a file, with their model requests. */
export async function cpuForCall(app: App, machine: string, name: string): Promise<Figure> {
  const ticks: number[] = [];
  await timeSubagent(app, machine, ({ step }) => {
    ticks.push(stateOf(String(app.electron.process().pid)).ticks);
    return step > CALLS_FOR_CPU ? 'Done.' : call('terminal', { command: `echo ${step} >${NOTE}` });
  });
  takeResult(app, NOTE, `${CALLS_FOR_CPU}\n`);
  // The first command starts the shell, and is not counted.
  return { name, value: ((ticks[CALLS_FOR_CPU + 1] - ticks[1]) * 10) / CALLS_FOR_CPU, unit: 'ms' };
}
