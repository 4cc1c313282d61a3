import { existsSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { AgentText } from '../../../src-shared/agents';
import { codeOf, ProblemError } from '../../../src-shared/problem';
import { decodeText } from '../../common/decode-text';
import { whyUnfit } from '../../common/path-names';
import { writeWhole } from '../../common/write-whole';
import { makeFolder, readDefinition, versionOf } from '../files';
import { nameKey } from '../names';
import { checkAgent } from '../parsing/parse';
import { MAX_FILE_BYTES, normalize, tooLarge } from '../text';

const NEW_NAME = /^(?!readme$)[\p{L}\p{N}][\p{L}\p{N}_-]{0,63}$/iu;

export function readText(path: string): AgentText {
  if (!existsSync(path)) throw new ProblemError(`${path} is gone. Choose another agent.`);
  const bytes = readDefinition(path);
  return { text: normalize(decodeText(bytes)), version: versionOf(bytes) };
}

/** Saves in UTF-8, with the file's own line ends. A text that does not load is saved too, so that no work is lost. */
export function saveText(path: string, text: string, version: string | null): boolean {
  const old = existsSync(path) ? readDefinition(path) : null;
  if ((old && versionOf(old)) !== version) return false;
  const lineEnd = old && decodeText(old).includes('\r\n') ? '\r\n' : '\n';
  const bytes = Buffer.from(normalize(text).replaceAll('\n', lineEnd));
  if (bytes.length > MAX_FILE_BYTES) throw tooLarge();
  makeFolder(dirname(path));
  writeWhole(path, bytes);
  return true;
}

/** Returns the path for a new agent with this text. Throws if the text does not load, or its name is not free. */
export function pathForNew(dir: string, text: string, taken: ReadonlySet<string>): string {
  const check = checkAgent(text, '');
  if (!check.ok) throw new ProblemError(check.message);
  const { name } = check.agent;
  // The file may be committed, so its name must suit every system.
  if (!NEW_NAME.test(name) || whyUnfit(name, 'win32')) {
    throw new ProblemError(`"${name}" cannot name a file. Use letters, digits and hyphens, such as api-reviewer.`);
  }
  const path = join(dir, `${nameKey(name)}.md`);
  if (taken.has(nameKey(name))) throw new ProblemError(`There is already an agent named ${name}. Choose another name.`);
  if (existsSync(path)) throw alreadyThere(path);
  return path;
}

function alreadyThere(path: string): ProblemError {
  return new ProblemError(`${path} already exists. Choose another name.`);
}

export function createFile(dir: string, text: string, taken: ReadonlySet<string>): string {
  const path = pathForNew(dir, text, taken);
  makeFolder(dir);
  try {
    writeFileSync(path, text, { flag: 'wx', flush: true });
  } catch (error) {
    throw codeOf(error) === 'EEXIST' ? alreadyThere(path) : error;
  }
  return path;
}

export function nameForCopy(dir: string, name: string, taken: ReadonlySet<string>): string {
  const stem = (name.match(/[\p{L}\p{N}]+/gu) ?? ['agent'])
    .join('-')
    .replace(/-copy(-\d+)?$/, '')
    .slice(0, 50);
  for (let count = 1; ; count++) {
    const copy = count === 1 ? `${stem}-copy` : `${stem}-copy-${count}`;
    if (!taken.has(nameKey(copy)) && !existsSync(join(dir, `${nameKey(copy)}.md`))) return copy;
  }
}
