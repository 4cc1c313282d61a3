import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join, parse } from 'node:path';
import type { Attachment } from '../../../src-shared/attachments';
import { isText, tooLarge, unreadable } from '../../../src-shared/file-kinds';
import type { Upload } from '../../../src-shared/log/events';
import { MAX_ATTACHMENT_BYTES, MAX_IMAGE_BYTES } from '../../../src-shared/message-limits';
import { ProblemError } from '../../../src-shared/problem';
import { readDocument } from '../../tools/documents/read-document';
import { imageOf } from '../../tools/files/image';
import { documentKindOfFile, isImageFile } from '../../tools/files/kind';
import type { Team } from '../team';

interface Read {
  name: string;
  bytes: Buffer;
  mimeType: string;
  /** An image as base64, or the text. */
  content: string;
}

/**
 * Keeps what the user attached, or throws for the first file that cannot be taken. In a scratch folder a copy of each
 * goes there too, for commands and subagents. The user's own project is never written to.
 */
export async function saveAttachments(
  team: Team,
  uploads: readonly Upload[],
  signal: AbortSignal,
): Promise<Attachment[]> {
  const { id, project, scratch } = team.info();
  const files: Read[] = [];
  for (const upload of uploads) files.push(await read(upload, scratch, signal));
  const saved: Attachment[] = [];
  for (const { name, bytes, mimeType, content } of files) {
    const path = scratch ? freeName(project, name) : undefined;
    if (path) await writeFile(join(project, path), bytes, { flag: 'wx' });
    saved.push({ id: team.services.log.saveOutput(id, ATTACHED, content), name, mimeType, size: bytes.length, path });
  }
  return saved;
}

/** Stands where a saved output has the id of its run. */
export const ATTACHED = 'attached';

async function read({ name, data }: Upload, scratch: boolean, signal: AbortSignal): Promise<Read> {
  const bytes = Buffer.from(data, 'base64');
  const image = isImageFile(name, bytes);
  const limit = image ? MAX_IMAGE_BYTES : MAX_ATTACHMENT_BYTES;
  if (bytes.length > limit) throw new ProblemError(tooLarge(name, limit));
  if (image) {
    const { mimeType, data: content } = imageOf(name, bytes);
    return { name, bytes, mimeType, content };
  }
  const kind = documentKindOfFile(name, bytes);
  if (kind) {
    const content = await readDocument({ name, kind, bytes }, signal).catch((error: unknown) => {
      // In a scratch folder a command may still open an Office file that the reader cannot.
      if (scratch && kind !== 'pdf' && bytes.length > 0 && error instanceof ProblemError) return `(${error.message})`;
      throw error;
    });
    if (content !== null) return { name, bytes, mimeType: kind === 'pdf' ? 'application/pdf' : 'text/plain', content };
  }
  const text = decodeText(bytes);
  if (text !== null) return { name, bytes, mimeType: 'text/plain', content: text };
  if (scratch) return { name, bytes, mimeType: 'application/octet-stream', content: '(It is not text.)' };
  throw new ProblemError(unreadable(name));
}

/** Null for what is not text. `cut` allows for a last character that is only partly there. */
export function decodeText(bytes: Buffer, cut = false): string | null {
  if (!isText(bytes)) return null;
  const mark = bytes.toString('hex', 0, 2);
  if (mark === 'fffe' || mark === 'feff')
    return new TextDecoder(mark === 'fffe' ? 'utf-16le' : 'utf-16be').decode(bytes);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes, { stream: cut });
  } catch {
    // What spreadsheets and older editors save on Windows.
    return new TextDecoder('windows-1252').decode(bytes);
  }
}

function freeName(dir: string, wanted: string): string {
  const { name, ext } = parse(wanted.replaceAll(/[\p{Cc}/\\:*?"<>|]|^\./gu, '_').slice(-120));
  for (let copy = 1; ; copy++) {
    const candidate = `${name}${copy === 1 ? '' : `-${copy}`}${ext}`;
    if (!existsSync(join(dir, candidate))) return candidate;
  }
}
