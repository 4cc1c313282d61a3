import { hash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { withoutUrlPasswords, type Environment } from '../environment';
import { existingPaths } from '../paths';

/** These files hold settings that a toolchain needs, such as a company's registry, and may also hold a password. */
const IN_HOME = [
  '.npmrc .yarnrc .yarnrc.yml .bunfig.toml .m2/settings.xml .gradle/gradle.properties .cargo/config.toml .cargo/config',
  '.pip/pip.conf .bundle/config .nuget/NuGet/NuGet.Config .condarc .gitconfig',
].flatMap((line) => line.split(' '));
const IN_CONFIG = 'pip/pip.conf uv/uv.toml go/env pnpm/rc git/config'.split(' ');
/** The same files on another machine, from its user's home folder. */
export const SETTINGS_IN_HOME = [...IN_HOME, ...IN_CONFIG.map((name) => `.config/${name}`)];
const MOVED = { CARGO_HOME: 'config.toml', GRADLE_USER_HOME: 'gradle.properties', npm_config_userconfig: '' };

const SECRET_WORD = String.raw`(?:token|passw(?:or)?d|passphrase|secret|_auth|authident|(?:api|access|secret|signing|private)[-_.]?key|extraheader)`;
/** Matches a line that gives a value to a key with a secret's name, and the lines that continue it. */
const SECRET_LINE = new RegExp(
  String.raw`^[ \t]*(?:[^\s=]*${SECRET_WORD}|(?:\S*[:.])?key)"?(?:[ \t]*[=:][ \t]*|[ \t]+)\S(?:.*\\\r?\n)*.*\r?\n?`,
  'gim',
);
const SECRET_IN_TABLE = new RegExp(String.raw`([{,][ \t]*\w*${SECRET_WORD}[ \t]*=[ \t]*)("[^"]*"|'[^']*')`, 'gi');
/** Bundler names a registry's credentials after its host, as in BUNDLE_GEMS__EXAMPLE__COM. */
const BUNDLER_HOST = /^BUNDLE_(?!BUILD__|GEM__|MIRROR__|LOCAL__)\w+__\w+:.*\r?\n?/gm;
const SECRET_ELEMENT =
  /<(httpHeaders|packageSourceCredentials|apikeys|[\w.-]*(?:token|secret|password|passphrase))>[\s\S]*?<\/\1>/gi;

/** Returns the text of a settings file without its credentials. The file's syntax stays valid. */
export function withoutSecrets(text: string): string {
  const rest = /^\W*</.test(text)
    ? text.replaceAll(SECRET_ELEMENT, '<$1></$1>')
    : text.replaceAll(SECRET_LINE, '').replaceAll(SECRET_IN_TABLE, '$1""').replaceAll(BUNDLER_HOST, '');
  return withoutUrlPasswords(rest);
}

/** Returns the user's settings files that hold a secret now, each with its redacted text. */
export function filesWithSecrets(environment: Partial<Environment>): { path: string; text: string }[] {
  const home = homedir();
  const config = environment.XDG_CONFIG_HOME ?? join(home, '.config');
  const paths = [
    ...IN_HOME.map((name) => join(home, name)),
    ...IN_CONFIG.map((name) => join(config, name)),
    ...Object.entries(MOVED).flatMap(([variable, name]) => {
      const dir = environment[variable];
      return dir ? [join(dir, name)] : [];
    }),
  ];
  return existingPaths(paths).flatMap((path) => {
    const whole = readSettings(path);
    const text = withoutSecrets(whole);
    return text === whole ? [] : [{ path, text }];
  });
}

/** Saves the text in a terminal's folder. A copy is never rewritten, because another shell may have it mounted. */
export function saveCopy(dir: string, text: string): string {
  const path = join(dir, `settings-${hash('sha256', text).slice(0, 16)}`);
  if (!existsSync(path)) writeFileSync(path, text, 'latin1');
  return path;
}

/** Latin-1 keeps every byte, whatever the file's encoding. */
export function readSettings(path: string): string {
  try {
    return readFileSync(path, 'latin1');
  } catch {
    // What this process cannot read, a sandbox cannot read either.
    return '';
  }
}
