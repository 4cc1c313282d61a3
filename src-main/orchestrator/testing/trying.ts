import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { vi } from 'vitest';
import { type Files, write } from '../../worktrees/testing/world';
import type { drive } from './harness';

type Chat = ReturnType<typeof drive>;

/** Drives a terminal of the user's through the commands that the window sends. */
export function terminalOf(chat: Chat, terminalId: string) {
  const type = (text: string) => chat.command('terminal.type', { terminalId, text });
  const text = () => chat.conversation.tryouts.terminals.get(terminalId).screen.text();
  const shows = async (pattern: RegExp) => {
    for (let after = null; !pattern.test(text());)
      after = (await chat.command('terminal.read', { terminalId, after })).end;
    return pattern.exec(text());
  };
  let commands = 0;
  /** Runs a command to its end, and returns what it printed. */
  const run = async (command: string) => {
    const n = ++commands;
    await type(`echo "<"${n}; ${command}; echo ${n}">"\r`);
    return (await shows(new RegExp(`<${n}\\n([^]*?)${n}>`)))[1].trim();
  };
  return { type, text, shows, run };
}

/** Opens the work of these runs in a tryout. */
export async function tryOut(chat: Chat, ...goals: string[]) {
  const tryoutId = await chat.command('tryout.open', { runIds: goals.map((goal) => chat.run(goal).id) });
  const look = async (looks = true) =>
    (await chat.command('tryout.list', { looks })).tryouts.find(({ id }) => id === tryoutId);
  const { dir } = await look(false);
  return {
    ...terminalOf(chat, tryoutId),
    tryoutId,
    dir,
    look,
    /** Saves files as an editor would, from outside the sandbox. */
    write: (files: Files) => write(dir, files),
    read: (path: string) => readFileSync(join(dir, path), 'utf8'),
    act: (name: 'update' | 'settle' | 'close', rest = {}) => chat.command(`tryout.${name}`, { tryoutId, ...rest }),
    addresses: () => vi.waitUntil(async () => (await look(false)).addresses.at(0), { timeout: 20_000 }),
  };
}
