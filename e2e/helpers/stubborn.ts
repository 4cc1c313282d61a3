import { randomInt } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';

function commandLineOf(pid: string): string {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, 'utf8');
  } catch {
    return '';
  }
}

/** Makes an endless command of three processes, for Linux. One ignores SIGTERM, and one leaves its session. */
export function stubborn(): { command: string; alive: () => number } {
  const seconds = randomInt(100_000, 900_000);
  return {
    command: `sh -c 'trap "" TERM HUP INT; exec sleep ${seconds}' &\nsetsid sleep ${seconds} &\nsleep ${seconds}`,
    alive: () => readdirSync('/proc').filter((pid) => commandLineOf(pid) === `sleep\0${seconds}\0`).length,
  };
}
