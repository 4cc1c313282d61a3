// The app's main process without its window: the engine behind the window's own command handlers.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';
import { conversationHandlers } from '../../src-main/commands/handlers/conversations';
import { openEngine } from '../../src-main/orchestrator/open-engine';
import { strategyTools } from '../../src-main/strategies/deliberate-tool';
import { commands } from '../../src-shared/ipc';
import { messageOf } from '../../src-shared/problem';

// Every step of a landing that outlasts the process is a rename, so the moments around them are where a kill can hurt.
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
  canAsk: true,
  mainTools: strategyTools,
});
const handlers = {
  ...conversationHandlers(engine, (push) => process.send!({ push })),
  recover: () => engine.recover(),
  dieAt: (request: { moments: number }) => void (momentsLeft = request.moments),
  /** Answers with the number of the last event, once nothing is at work. */
  async idle({ conversationId }: { conversationId: string }) {
    const conversation = engine.conversation(conversationId);
    await conversation.idle();
    return conversation.journal.events.at(-1)?.seq;
  },
  quit: () => engine[Symbol.asyncDispose](),
};

process.on('message', async ({ id, name, request }) => {
  try {
    process.send!({ id, value: await handlers[name](commands[name]?.schema.parse(request) ?? request) });
  } catch (error) {
    process.send!({ id, problem: messageOf(error) });
  }
});
process.on('disconnect', () => process.exit());
