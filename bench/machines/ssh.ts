import assert from 'node:assert/strict';
import type { App } from '../../e2e/helpers/app.ts';
import type { Sshd } from '../../src-main/workspaces/ssh/testing/sshd.ts';
import { type Figure, medianOf, secondsOf } from '../figures.ts';
import { flushDisk, type Project } from '../project.ts';
import { appOn } from '../session.ts';
import { IDLE_OVER_SSH, idleOverSsh } from './idle-runs.ts';
import { untilQuiet } from './quiet.ts';
import { editOneLine, LOCAL, timeRun } from './run.ts';
import { cpuForCall, roundTrips } from './tool-calls.ts';

const BOX = 'box';
const TARGET_SECONDS = 0.5;
const TARGET_KB = 50;

/** The bytes are those of the whole run and its tidying up, with SSH's own. */
interface Run {
  seconds: number;
  sentKB: number;
  receivedKB: number;
  connections: number;
}

async function measureRun(app: App, sshd: Sshd, machine: string): Promise<Run> {
  const { sent, received, connections } = sshd;
  const seconds = await timeRun(app, machine);
  await untilQuiet(app, sshd);
  return {
    seconds,
    sentKB: (sshd.sent - sent) / 1000,
    receivedKB: (sshd.received - received) / 1000,
    connections: sshd.connections - connections,
  };
}

function compare(name: string, local: Run[], remote: Run[]): Figure[] {
  const more = remote.map(({ seconds }, index) => seconds - local[index].seconds);
  return [
    secondsOf(`Baseline: ${name}, local`, local),
    secondsOf('  over SSH', remote),
    medianOf('  overhead', more, 's', TARGET_SECONDS),
  ];
}

function traffic(name: string, runs: Run[], target?: number): Figure[] {
  const [sent, received] = [runs.map(({ sentKB }) => sentKB), runs.map(({ receivedKB }) => receivedKB)];
  return [medianOf(name, sent, 'KB', target), medianOf('  received', received, 'KB')];
}

/** Starts the app, and has local runs and runs over SSH take turns. */
async function takeTurns(app: App, sshd: Sshd, size: string, repeats: number) {
  flushDisk(app.home);
  await app.start();
  // This run pays for what a new home lacks, so that the cold run pays only for the other machine.
  await measureRun(app, sshd, LOCAL);
  const cold = await measureRun(app, sshd, BOX);
  const edited: Record<string, Run[]> = { [LOCAL]: [], [BOX]: [] };
  const unchanged: Record<string, Run[]> = { [LOCAL]: [], [BOX]: [] };
  for (let left = repeats; left > 0; left--) {
    for (const machine of [LOCAL, BOX]) {
      editOneLine(app);
      edited[machine].push(await measureRun(app, sshd, machine));
      unchanged[machine].push(await measureRun(app, sshd, machine));
    }
  }
  for (const { connections } of [...edited[BOX], ...unchanged[BOX]]) assert.equal(connections, 0);
  const figures = [
    ...compare(`${size}, unchanged`, unchanged[LOCAL], unchanged[BOX]),
    ...compare(`${size}, after an edit`, edited[LOCAL], edited[BOX]),
    secondsOf(`${size}, the first run over SSH`, [cold]),
  ];
  return { figures, cold, edited: edited[BOX] };
}

async function inLargeProject(app: App, sshd: Sshd, repeats: number): Promise<Figure[]> {
  const { figures, cold, edited } = await takeTurns(app, sshd, '10,000 files', repeats);
  await app.restart();
  editOneLine(app);
  const reconnected = await measureRun(app, sshd, BOX);
  assert.equal(reconnected.connections, 1);
  return [
    ...figures,
    { name: 'Sent for the first run in 10,000 files', value: cold.sentKB / 1000, unit: 'MB' },
    ...traffic('Sent after a one-line edit, warm connection', edited, TARGET_KB),
    ...traffic('Sent after a one-line edit, new connection', [reconnected], TARGET_KB),
  ];
}

async function inSmallProject(app: App, sshd: Sshd, repeats: number): Promise<Figure[]> {
  const { figures } = await takeTurns(app, sshd, '50 files', repeats);
  figures.push(...(await roundTrips(app, sshd, BOX, repeats)));
  figures.push(await cpuForCall(app, LOCAL, "Baseline: Muster's CPU time for a command, local"));
  figures.push(await cpuForCall(app, BOX, '  over SSH'));
  // The idle runs would otherwise fit into memory that the earlier runs have left free.
  await app.restart();
  await measureRun(app, sshd, BOX);
  return [...figures, ...(await idleOverSsh(app, sshd, BOX))];
}

export async function overSsh(sshd: Sshd, small: Project, large: Project, repeats: number): Promise<Figure[]> {
  const machines = { [BOX]: { ...sshd.settings, maxConcurrent: IDLE_OVER_SSH } };
  const within = async (project: Project, measure: typeof inSmallProject): Promise<Figure[]> => {
    await using app = await appOn(project, {}, { machines });
    return await measure(app, sshd, repeats);
  };
  return [...(await within(small, inSmallProject)), ...(await within(large, inLargeProject))];
}
