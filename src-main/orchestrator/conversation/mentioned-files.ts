import { isAbsolute } from 'node:path';
import { isSecretFile } from '../../common/secret-files';
import { decodeWhole } from '../../tools/files/text-file';
import type { RunFolder } from '../../tools/run-folder';
import { openFile } from '../../workspaces/local/disk';
import { placeToRead } from '../../workspaces/local/paths';

const MENTION = /(?<![^\s(])@(?:"([^"\n]+)"|([^\s"]*[^\s".,:;!?)]))/g;
const MOST_MENTIONS = 50;
const MOST_BYTES = 48 * 1024;

/**
 * The text of the files that a command names as `@path`, as far as they fit. Nobody is asked first, so no secret is
 * included. Any other mention stays a word, which the model can follow.
 */
export async function mentionedFiles(folder: RunFolder, prompt: string): Promise<string[]> {
  const paths = [...new Set([...prompt.matchAll(MENTION)].map(([, quoted, bare]) => quoted ?? bare ?? ''))];
  const files: string[] = [];
  let room = MOST_BYTES;
  for (const path of paths.slice(0, MOST_MENTIONS)) {
    const text = await textAt(folder, path, room).catch(() => null);
    if (text === null) continue;
    room -= Buffer.byteLength(text);
    files.push(`<file path=${JSON.stringify(path)}>\n${text.trimEnd()}\n</file>`);
  }
  return files;
}

async function textAt(folder: RunFolder, path: string, room: number): Promise<string | null> {
  const place = await placeToRead(folder, path);
  await using file = await openFile(place);
  if (!file || (await file.stat()).size > room) return null;
  const { text } = decodeWhole(place, await file.readFile());
  return !isAbsolute(place.path) && isSecretFile(place.path, text) ? null : text;
}
