import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join, parse } from 'node:path';
import type { Attachment } from '../../../src-shared/attachments';
import { isText, tooLarge, unreadable } from '../../../src-shared/file-kinds';
import type { Upload } from '../../../src-shared/log/events';
import { MAX_ATTACHMENT_BYTES, MAX_IMAGE_BYTES } from '../../../src-shared/message-limits';
import { ProblemError } from '../../../src-shared/problem';
import { decodeText } from '../../common/decode-text';
import { readDocument } from '../../tools/documents/read-document';
import { imageOf } from '../../tools/files/image';
import { documentKindOfFile, isImageFile } from '../../tools/files/kind';
import type { OpenProject } from '../projects/open-project';
import type { Journal } from './journal';

interface Read {
  name: string;
  bytes: Buffer;
  mimeType: string;
  /** This is the base64 of an image, or the text of any other file. */
  content: string;
}

/**
 * Saves the user's attachments in the log, or throws for the first file that is refused. A scratch folder also gets a
 * copy of each, for commands and subagents. The user's own project is never written to.
 */
export async function saveAttachments(
  journal: Journal,
  { dir, isScratch }: Pick<OpenProject, 'dir' | 'isScratch'>,
  uploads: readonly Upload[],
  signal: AbortSignal,
): Promise<Attachment[]> {
  const files: Read[] = [];
  for (const upload of uploads) files.push(await read(upload, isScratch, signal));
  const saved: Attachment[] = [];
  for (const { name, bytes, mimeType, content } of files) {
    const path = isScratch ? freeName(dir, name) : undefined;
    if (path) await writeFile(join(dir, path), bytes, { flag: 'wx' });
    saved.push({ id: journal.saveAttachment(content), name, mimeType, size: bytes.length, path });
  }
  return saved;
}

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
      // In a scratch folder, a command may still be able to open an Office file that our reader cannot.
      if (scratch && kind !== 'pdf' && bytes.length > 0 && error instanceof ProblemError) return `(${error.message})`;
      throw error;
    });
    if (content !== null) return { name, bytes, mimeType: kind === 'pdf' ? 'application/pdf' : 'text/plain', content };
  }
  if (isText(bytes)) return { name, bytes, mimeType: 'text/plain', content: decodeText(bytes) };
  if (scratch) return { name, bytes, mimeType: 'application/octet-stream', content: '(It is not text.)' };
  throw new ProblemError(unreadable(name));
}

function freeName(dir: string, wanted: string): string {
  const { name, ext } = parse(wanted.replaceAll(/[\p{Cc}/\\:*?"<>|]|^\./gu, '_').slice(-120));
  for (let copy = 1; ; copy++) {
    const candidate = `${name}${copy === 1 ? '' : `-${copy}`}${ext}`;
    if (!existsSync(join(dir, candidate))) return candidate;
  }
}
