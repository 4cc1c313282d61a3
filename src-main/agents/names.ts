import { basename } from 'node:path';
import { DefinitionError, type Warn } from './fault';
import type { Entry } from './parsing/header';
import { textOf } from './parsing/values';

export const EXTENSION = /(\.agent)?\.(md|markdown|mdc)(\.txt)?$/i;
const MAX_NAME_LENGTH = 64;

export function nameFromPath(path: string): string {
  return basename(path)
    .replace(EXTENSION, '')
    .replace(/\.(toml|chatmode)$/i, '');
}

/** Finds the name that a text gives itself without parsing it, for a file that does not load. */
export function claimedName(text: string): string | undefined {
  return /^[ \t{]*"?name"?[ \t]*[:=][ \t]*["']?([^"'\n]{1,64})/im.exec(text)?.[1]?.trim();
}

/** Two names with the same key are the same agent. */
export function nameKey(name: string): string {
  return name.trim().normalize().toLowerCase().replaceAll(/\s+/g, '-');
}

export function nameOf(entry: Entry | undefined, path: string, warn: Warn): string {
  const written = (textOf(entry) ?? nameFromPath(path)).normalize();
  const name = written
    .replaceAll(/\p{Cf}/gu, '')
    .trim()
    .replaceAll(/\s+/g, '-');
  if (!name || name.length > MAX_NAME_LENGTH || /\p{Cc}/u.test(name)) {
    throw new DefinitionError(entry?.line ?? null, `Give it a name of 1 to ${MAX_NAME_LENGTH} printable characters.`);
  }
  if (name !== written) warn(`It is called ${name} here, so that @${name} can reach it.`);
  return name;
}
