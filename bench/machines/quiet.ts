import { setTimeout as delay } from 'node:timers/promises';
import { type App, expect } from '../../e2e/helpers/app.ts';
import type { Sshd } from '../../src-main/workspaces/ssh/testing/sshd.ts';
import { cpuSeconds, stateOf } from '../probes.ts';
import { PATIENCE_MS } from '../session.ts';

const QUIET_MS = 300;

/** Waits until the app and the other machine have tidied up, so that no run pays for the one before it. */
export function untilQuiet(app: App, sshd?: Sshd): Promise<void> {
  const used = (): number =>
    (sshd?.processes() ?? []).reduce((sum, { pid }) => sum + stateOf(String(pid)).ticks / 100, cpuSeconds(app));
  const busyShare = async (): Promise<number> => {
    const before = used();
    await delay(QUIET_MS);
    return (Math.abs(used() - before) * 1000) / QUIET_MS;
  };
  return expect.poll(busyShare, { timeout: PATIENCE_MS, intervals: [0] }).toBeLessThan(0.15);
}
