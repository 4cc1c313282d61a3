import type { Script } from '../model-server/server.ts';
import { delegate, write } from './play.ts';

/** The main agent delegates "Write a", and then answers with an escape sequence that would clear a terminal. */
export function delegating(subagent: Script): Script {
  return (request) => {
    if (!request.tools.includes('subagent')) return subagent(request);
    return request.step ? 'All \u001b[2Jdone.' : delegate('Write a');
  };
}

export const writeA = write('src/a.ts', 'a\n');

export const writer = delegating(({ step }) => ({
  ...(step ? { text: 'Wrote it.' } : writeA),
  usage: { input: 100, output: 10 },
}));
