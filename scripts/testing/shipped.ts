import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { App } from '../../e2e/helpers/app.ts';
import type { Script } from '../../e2e/model-server/types.ts';

const WITHHELD = /(_API_KEY|_TOKEN|^ELECTRON_(?!MIRROR).*|^MUSTER_.*|^FORCE_COLOR|^NODE_PATH)$/i;

export const FILES = { 'README.md': '# Shop\n', 'src/prices.txt': 'apple 3\nquince 7\n' };

/**
 * Scripts a delegation that uses node-pty and ripgrep. The answer is the subagent's report, which quotes its results.
 */
export function delegation(...moreCalls: { name: string; args: object }[]): Script {
  const calls = [
    { name: 'terminal', args: { command: 'git hash-object README.md > made.txt; git cat-file -t HEAD' } },
    { name: 'grep', args: { pattern: 'qui.ce' } },
    ...moreCalls,
  ];
  return ({ tools, step, results }) => {
    if (step) return results.join('\n');
    return { calls: tools.includes('subagent') ? [{ name: 'subagent', args: { tasks: [{ goal: 'Look' }] } }] : calls };
  };
}

/** Starts a program in the app's project and home, without the environment variables that point at this clone. */
export function start(app: App, command: string, args: string[], env: object = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => !WITHHELD.test(name));
  // A batch file needs a shell, and Windows opens a console for a detached process.
  const isBatch = command.endsWith('.cmd');
  const quote = (word: string) => (isBatch ? `"${word}"` : word);
  const child = spawn(quote(command), args.map(quote), {
    cwd: app.project,
    env: { ...Object.fromEntries(inherited), MUSTER_HOME: app.home, MUSTER_USER_HOME: app.userHome, ...env },
    shell: isBatch,
    detached: process.platform !== 'win32',
  });
  const printed = { out: '', err: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (printed.out += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (printed.err += text));
  const ended = once(child, 'close').then(([code]) => ({ code, ...printed }));
  return Object.assign(ended, { child, printed });
}

export const lastLine = (text: string) => JSON.parse(text.trimEnd().split('\n').at(-1)!);
