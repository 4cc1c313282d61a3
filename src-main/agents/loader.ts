import type { BigIntStats } from 'node:fs';
import type { AgentCheck } from '../../src-shared/agents';
import { decodeText } from '../common/decode-text';
import { cachedParser } from './file-cache';
import { versionOf } from './files';
import { isMeantAsAgent } from './finding/documents';
import type { Found } from './finding/find';
import { dialectOfSource } from './finding/folders';
import { unreadable } from './finding/walk';
import { claimedName } from './names';
import { checkAgent } from './parsing/parse';
import type { Dialect } from './parsing/reading';
import { encodingWarnings, normalize } from './text';

export interface Loaded {
  /** This is null for a file that is only a document among another product's agents. */
  check: AgentCheck | null;
  version: string | null;
  /** For a file that does not load, the name that the file gives itself. */
  claims?: string;
}

export function checkBytes(bytes: Buffer, path: string, dialect: Dialect = 'muster'): AgentCheck {
  const check = checkAgent(decodeText(bytes), path, dialect);
  return check.ok ? { ...check, warnings: [...encodingWarnings(bytes), ...check.warnings] } : check;
}

function loadBytes(bytes: Buffer, { path, source, nested }: Found & { stats: BigIntStats }): Loaded {
  const version = versionOf(bytes);
  const dialect = dialectOfSource(source);
  const text = normalize(decodeText(bytes));
  if (!isMeantAsAgent(dialect, path, text, nested)) return { check: null, version };
  const check = checkBytes(bytes, path, dialect);
  return { check, version, claims: check.ok ? undefined : claimedName(text) };
}

/** Returns a function that loads a file, and does no work for a file that has not changed. */
export function createLoader(): (file: Found) => Loaded {
  const load = cachedParser(loadBytes);
  const failed = (message: string): Loaded => ({ check: { ok: false, message, line: null }, version: null });
  return (file) => {
    try {
      return 'fault' in file ? failed(file.fault) : load(file);
    } catch (error) {
      return failed(unreadable(error));
    }
  };
}
