import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** Returns the folder in which other products' folders are looked for. */
export function defaultUserHome(): string {
  return resolve(process.env['MUSTER_USER_HOME'] || homedir());
}

/** Returns each product's folder for the user. Variables that move a folder apply only to the account's own home. */
export function productFolders(
  userHome: string,
): Record<'claude' | 'codex' | 'gemini' | 'opencode' | 'copilot', string> {
  const env = userHome === homedir() ? process.env : {};
  return {
    claude: resolve(env['CLAUDE_CONFIG_DIR'] || join(userHome, '.claude')),
    codex: resolve(env['CODEX_HOME'] || join(userHome, '.codex')),
    gemini: resolve(env['GEMINI_CLI_HOME'] || userHome, '.gemini'),
    opencode: resolve(env['XDG_CONFIG_HOME'] || join(userHome, '.config'), 'opencode'),
    copilot: resolve(env['COPILOT_HOME'] || join(userHome, '.copilot')),
  };
}
