import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

const IN_HOME = [
  '.npmrc',
  '.yarnrc.yml',
  '.netrc',
  '.pypirc',
  '.config/pypoetry/auth.toml',
  '.cargo/credentials.toml',
  '.cargo/credentials',
  '.m2/settings.xml',
  '.gradle/gradle.properties',
  '.gem/credentials',
  '.composer/auth.json',
];

/** The files in which package managers keep a private registry's credentials, of those that the user has. None is read. */
export function registryCredentialFiles(): string[] {
  return IN_HOME.filter((name) => existsSync(join(homedir(), name))).map((name) => `~/${name}`);
}
