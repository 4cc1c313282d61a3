import { randomInt } from 'node:crypto';
import { processes } from '../../src-main/common/testing/processes.ts';

/** Makes an endless command of three processes, for Linux. One ignores SIGTERM, and one leaves its session. */
export function stubborn(): { command: string; alive: () => number } {
  const seconds = randomInt(100_000, 900_000);
  return {
    command: `sh -c 'trap "" TERM HUP INT; exec sleep ${seconds}' &\nsetsid sleep ${seconds} &\nsleep ${seconds}`,
    alive: () => processes().filter(({ command }) => command === `sleep\0${seconds}\0`).length,
  };
}
