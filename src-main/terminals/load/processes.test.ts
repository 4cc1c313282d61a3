import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { readMachine } from './machine';

const HUNGRY = 'const kept = Buffer.alloc(200e6, 1); console.log("full"); while (kept[0]);';

test.runIf(process.platform === 'linux')("a real shell is charged with its child's memory and work", async () => {
  const env = { ...process.env, ELECTRON_RUN_AS_NODE: '1' };
  const shell = spawn('/bin/sh', ['-c', '"$0" -e "$1"; true', process.execPath, HUNGRY], { env, detached: true });
  onTestFinished(() => void process.kill(-shell.pid!, 'SIGKILL'));
  await once(shell.stdout, 'data');
  const { shells, memory, cpuMs, cores, allCores } = await readMachine([shell.pid]);
  const usage = shells.get(shell.pid);
  expect(usage.bytes).toBeGreaterThan(200e6);
  expect(usage.cpuMs).toBeGreaterThan(0);
  expect(cpuMs).toBeGreaterThan(usage.cpuMs);
  expect(memory.available).toBeLessThan(memory.total - 200e6);
  expect(allCores).toBeGreaterThanOrEqual(cores);
});
