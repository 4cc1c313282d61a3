import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';
import { openDoor } from '../../src-main/commands/door';
import { openEngine } from '../../src-main/orchestrator/open-engine';
import { strategyTools } from '../../src-main/strategies/deliberate-tool';
import { messageOf } from '../../src-shared/problem';

// This is the app's main process without its window: only the engine, behind its door.

// A landing changes the disk for good only by renames, so `dieAt` counts the moments just before and after each one.
let momentsLeft = Infinity;
const moment = (to: fs.PathLike) => {
  if (!/objects|slots|worktrees/.test(String(to)) && --momentsLeft === 0) process.kill(process.pid, 'SIGKILL');
};
const { renameSync } = fs;
const { rename } = fs.promises;
fs.renameSync = (from, to) => (moment(to), renameSync(from, to), moment(to));
fs.promises.rename = async (from, to) => (moment(to), await rename(from, to), moment(to));
syncBuiltinESMExports();
process.umask(0o022);

const engine = openEngine({
  home: process.argv[2],
  keys: { get: () => null },
  builtInDir: join(import.meta.dirname, 'agents'),
  strategyTools,
});
const door = openDoor(engine);
door.subscribe((push) => process.send!({ push }));
const ofThisProcess = {
  dieAt: async (request: { moments: number }) => void (momentsLeft = request.moments),
  quit: () => door[Symbol.asyncDispose](),
};

process.on('message', async ({ id, name, request }) => {
  try {
    process.send!({ id, value: await (ofThisProcess[name]?.(request) ?? door.call(name, request)) });
  } catch (error) {
    process.send!({ id, problem: messageOf(error) });
  }
});
process.on('disconnect', () => process.exit());
