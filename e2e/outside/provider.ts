import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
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

/**
 * Installs the small agent under the command of Codex, and returns the folder to put on the PATH. It is signed out until
 * the user's home folder holds `.codex/auth.json`.
 */
export function smallAgentAsCodex(url: string, userHome: string): string {
  const bin = join(userHome, 'bin');
  const [program] = smallAgent(url, bin).args;
  const state = join(userHome, '.codex');
  mkdirSync(state, { recursive: true });
  const script = [
    '#!/bin/sh',
    `test -f '${state}/auth.json' && flag=--status=authenticated || flag=--signed-out`,
    `exec node '${program}' '${url}' '${state}' $flag`,
  ];
  writeFileSync(join(bin, 'codex-acp'), `${script.join('\n')}\n`, { mode: 0o755 });
  return bin;
}
