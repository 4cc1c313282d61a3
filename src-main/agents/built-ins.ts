import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { z } from 'zod';
import type { Agent, AgentEntry } from '../../src-shared/agents';
import { logSwallowed } from '../common/diagnostics';
import { isFinderFile } from '../common/path-names';
import { writeWhole } from '../common/write-whole';
import { makeFolder, readDefinition, versionOf } from './files';
import { checkBytes } from './loader';

export interface BuiltIn {
  /** The path of the user's copy. */
  path: string;
  name: string;
  /** Parses the file. This is done on demand, since most launches have nothing to install. */
  agent(): Agent;
  bytes: Buffer;
  version: string;
}

/** Each built-in's version when it was last copied, which tells an old copy from a changed or deleted one. */
const recordSchema = z.record(z.string(), z.string());

export function readBuiltIns(builtInDir: string, userDir: string): BuiltIn[] {
  return readdirSync(builtInDir)
    .filter((name) => name.endsWith('.md') && !isFinderFile(name))
    .map((name) => {
      const bytes = readFileSync(join(builtInDir, name));
      const agent = (): Agent => {
        const check = checkBytes(bytes, name);
        if (!check.ok) throw new Error(`The built-in agent ${name} is damaged. Install Muster again. ${check.message}`);
        return check.agent;
      };
      return { path: join(userDir, name), name: basename(name, '.md'), agent, bytes, version: versionOf(bytes) };
    });
}

export function builtInState(
  builtIns: readonly BuiltIn[],
  path: string,
  version: string | null,
): AgentEntry['builtIn'] {
  const shipped = builtIns.find((builtIn) => builtIn.path === path);
  return shipped ? (shipped.version === version ? 'unchanged' : 'changed') : null;
}

/** `isTaken` tells whether an agent of the user's has a name. It parses them all, so it is asked only when needed. */
export function installBuiltIns(
  builtIns: readonly BuiltIn[],
  userDir: string,
  isTaken: (name: string) => boolean,
): void {
  makeFolder(userDir);
  const recordPath = join(dirname(userDir), 'built-ins.json');
  const before = readRecord(recordPath, builtIns);
  const record = { ...before };
  for (const { path, name, bytes, version } of builtIns) {
    const copied = record[name];
    const present = presentVersion(path);
    const isWanted = copied === undefined ? present === null && !isTaken(name) : present === copied;
    if (isWanted && present !== version) writeWhole(path, bytes);
    if (isWanted || copied === undefined || present === version) record[name] = version;
  }
  if (JSON.stringify(record) === JSON.stringify(before)) return;
  writeWhole(recordPath, `${JSON.stringify(record, null, 2)}\n`);
}

function presentVersion(path: string): string | null {
  try {
    return existsSync(path) ? versionOf(readDefinition(path)) : null;
  } catch (error) {
    logSwallowed("reading a built-in agent's copy", error);
    return 'unreadable';
  }
}

function readRecord(path: string, builtIns: readonly BuiltIn[]): Record<string, string> {
  if (!existsSync(path)) return {};
  try {
    return recordSchema.parse(JSON.parse(readFileSync(path, 'utf8')));
  } catch (error) {
    logSwallowed('reading the record of built-in agents', error);
    // Without the record, any copy that differs or is missing may be the user's doing, so each is left alone.
    return Object.fromEntries(builtIns.map(({ name }) => [name, 'unknown']));
  }
}
