import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { resolve } from 'node:path';
import type { App } from './app.ts';

const BIN = resolve(import.meta.dirname, '../../bin/muster.js');
const WITHHELD = /(_API_KEY|_TOKEN|DISPLAY|^ELECTRON_RUN_AS_NODE|^FORCE_COLOR)$/i;

type Options = Pick<App, 'home' | 'project'> & {
  userHome?: string;
  env?: NodeJS.ProcessEnv;
  /** The input that is piped in. With null, standard input is left open. */
  input?: string | Buffer | null;
};

/** Starts `muster` in the app's project and home, with no display. */
export function muster({ home, project, env, input = '', userHome = env?.HOME ?? home }: Options, ...args: string[]) {
  const inherited = Object.entries({ ...process.env, ...env }).filter(([name]) => !WITHHELD.test(name));
  const child = spawn(process.execPath, [BIN, ...args], {
    cwd: project,
    env: { ...Object.fromEntries(inherited), MUSTER_HOME: home, MUSTER_USER_HOME: userHome },
  });
  if (input !== null) child.stdin.on('error', () => {}).end(input);
  const printed = { out: '', err: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (printed.out += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (printed.err += text));
  const ended = once(child, 'close').then(([code]) => ({
    code,
    ...printed,
    lines: () =>
      printed.out
        .trimEnd()
        .split('\n')
        .map((line) => JSON.parse(line)),
  }));
  return Object.assign(ended, { child });
}
