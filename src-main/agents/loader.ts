import type { Stats } from 'node:fs';
import type { AgentCheck } from '../../src-shared/agents';
import { decode, normalize } from './decode';
import { isMeantAsAgent } from './documents';
import { readDefinition, versionOf } from './files';
import { type Found, stampOf, unreadable } from './find';
import { dialectOfSource } from './folders';
import { claimedName } from './names';
import { checkAgent } from './parse';
import type { Dialect } from './reading';

/** The coarsest clock of a common file system, FAT's. */
const CLOCK_TICK_MS = 2000;

export interface Loaded {
  /** Null for a document that lies among another product's agents. */
  check: AgentCheck | null;
  version: string | null;
  /** The name that a file which does not load gives itself. */
  claims?: string;
}

export function checkBytes(bytes: Buffer, path: string, dialect: Dialect = 'muster'): AgentCheck {
  const { text, warnings } = decode(bytes);
  const check = checkAgent(text, path, dialect);
  return check.ok ? { ...check, warnings: [...warnings, ...check.warnings] } : check;
}

function loadBytes(bytes: Buffer, { path, source, nested }: Found, version: string): Loaded {
  const dialect = dialectOfSource(source);
  const text = normalize(decode(bytes).text);
  if (!isMeantAsAgent(dialect, path, text, nested)) return { check: null, version };
  const check = checkBytes(bytes, path, dialect);
  return { check, version, claims: check.ok ? undefined : claimedName(text) };
}

/** Loads a file, and does no work for one that has not changed. */
export function createLoader(): (file: Found & { stats: Stats }) => Loaded {
  const cache = new Map<string, { loaded: Loaded; stamp: string | null }>();
  return (file) => {
    const { path, stats } = file;
    const cached = cache.get(path);
    const stamp = stampOf(stats);
    if (cached?.stamp === stamp) return cached.loaded;
    try {
      // A file this fresh could change again and keep its stamp.
      const isSettled = Date.now() - stats.ctimeMs > CLOCK_TICK_MS;
      const bytes = readDefinition(path);
      const version = versionOf(bytes);
      const loaded = cached?.loaded.version === version ? cached.loaded : loadBytes(bytes, file, version);
      cache.set(path, { loaded, stamp: isSettled ? stamp : null });
      return loaded;
    } catch (error) {
      return { check: { ok: false, message: unreadable(error), line: null }, version: null };
    }
  };
}
