import { isAbsolute } from 'node:path';
import { ProblemError } from '../../../src-shared/problem';
import { logSwallowed } from '../../common/diagnostics';
import { isSecretFile } from '../../common/secret-files';
import { readBytes } from '../../tools/files/read-bytes';
import { decodeWhole } from '../../tools/files/text-file';
import type { RunFolder } from '../../tools/run-folder';

const MENTION = /(?<![^\s(])@(?:"([^"\n]+)"|([^\s"]*[^\s".,:;!?)]))/g;
const MOST_MENTIONS = 50;
const MOST_BYTES = 48 * 1024;

/**
 * Returns the text of the files that a command names as `@path`, as many as fit. The user is not asked first, so secret
 * files are left out. Any other mention stays as it was written, and the model can follow it.
 */
export async function mentionedFiles(folder: RunFolder, prompt: string): Promise<string[]> {
  const paths = [...new Set([...prompt.matchAll(MENTION)].map(([, quoted, bare]) => quoted ?? bare ?? ''))];
  const files: string[] = [];
  let room = MOST_BYTES;
  for (const path of paths.slice(0, MOST_MENTIONS)) {
    const text = await textAt(folder, path, room);
    if (text === null) continue;
    room -= Buffer.byteLength(text);
    files.push(`<file path=${JSON.stringify(path)}>\n${text.trimEnd()}\n</file>`);
  }
  return files;
}

async function textAt(folder: RunFolder, given: string, room: number): Promise<string | null> {
  try {
    const { path, size, bytes } = await readBytes(folder, given, MOST_BYTES);
    if (size > room) return null;
    const { text } = decodeWhole(path, bytes);
    return !isAbsolute(path) && isSecretFile(path, text) ? null : text;
  } catch (error) {
    // A refusal is expected, because many mentions are not files.
    if (!(error instanceof ProblemError)) logSwallowed('reading a mentioned file', error);
    return null;
  }
}
