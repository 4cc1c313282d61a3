import { copyFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';

/**
 * Installs the small agent in `dir`, as a user would install an agent, and returns its entry for `providers`. `url` is
 * the scripted model server's, and small-agent.js lists the flags.
 */
export function smallAgent(url: string, dir: string, ...flags: string[]) {
  const [program, state] = [join(dir, 'small-agent', 'index.mjs'), join(dir, '.small-agent')];
  for (const folder of [join(program, '..'), state]) mkdirSync(folder, { recursive: true });
  copyFileSync(join(import.meta.dirname, 'small-agent.js'), program);
  return { kind: 'acp', command: 'node', args: [program, url, state, ...flags], stateDirs: [state] };
}
