import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { installAgents } from '../real/agents/agents.ts';
import { ONLY_LOOPBACK } from '../scripts/process.js';
import type { Figure } from './figures.ts';

/** Measures what Muster adds to a run of each real agent. The app, the agents and their model have only loopback. */
export async function outsideOverhead(repeats: number): Promise<Figure[]> {
  await installAgents();
  const [bwrap, ...offline] = ONLY_LOOPBACK;
  const run = [process.execPath, ...process.execArgv, join(import.meta.dirname, 'outside-run.ts'), String(repeats)];
  return JSON.parse((await promisify(execFile)(bwrap, [...offline, ...run])).stdout);
}
