import { extname, join } from 'node:path';
import { z } from 'zod';
import type { DocumentKind } from '../../../src-shared/file-kinds';
import { MAX_DOCUMENT_BYTES } from '../../../src-shared/message-limits';
import { messageOf, ProblemError } from '../../../src-shared/problem';
import { grouped, oneLine } from '../../../src-shared/text';
import { createParser, type Parser, ParserLimitError } from '../parsing/parser';

const LIMITS = { seconds: 30, megabytes: 1024 };
const MAX_UNPACKED_MEGABYTES = 200;
const MAX_CHARS = 16_000_000;
const TEXTS_KEPT = 4;
/** The first bytes of Office's formats from before 2007, and of its newer formats when they are encrypted. */
const COMPOUND_FILE = 'd0cf11e0';
const SMALLER = 'Use a smaller part of it.';

export interface DocumentJob {
  bytes: Uint8Array;
  kind: DocumentKind;
  maxUnpackedBytes: number;
}

function parserOf(name: string): Parser {
  const entry = join(import.meta.dirname, `${name}-worker${extname(import.meta.filename)}`);
  return createParser(() => ({ entry, megabytes: LIMITS.megabytes }), LIMITS.seconds);
}

const pdf = parserOf('pdf');
const office = parserOf('office');
const notebook = parserOf('notebook');
/** Recent texts, by the hash of the bytes. A long document is read page by page, and need not be parsed each time. */
const recent = new Map<string, string | null>();

export function requireDocumentSize(name: string, size: number): void {
  if (size <= MAX_DOCUMENT_BYTES) return;
  throw new ProblemError(`${name} cannot be read: it is over ${MAX_DOCUMENT_BYTES / 2 ** 20} MB. ${SMALLER}`);
}

/** Returns a document's text, or null for an invalid notebook, which the caller then shows as plain text. */
export async function readDocument(
  { name, kind, bytes }: { name: string; kind: DocumentKind; bytes: Buffer },
  signal: AbortSignal,
): Promise<string | null> {
  requireDocumentSize(name, bytes.length);
  if (bytes.length === 0 && kind !== 'ipynb') throw new ProblemError(`${name} cannot be read: it is empty (0 bytes).`);
  const key = kind + Buffer.from(await crypto.subtle.digest('SHA-256', bytes as Buffer<ArrayBuffer>)).toString('hex');
  const known = recent.get(key);
  if (known !== undefined) return known;

  const parser = kind === 'pdf' ? pdf : kind === 'ipynb' ? notebook : office;
  const job: DocumentJob = { bytes, kind, maxUnpackedBytes: MAX_UNPACKED_MEGABYTES * 2 ** 20 };
  const answer = await parser(job, signal).catch((error: unknown) => {
    signal.throwIfAborted();
    throw new ProblemError(`${name} cannot be read: ${causeOf(error, bytes)}`);
  });
  const text = answer === '' ? '[It holds no text.]' : z.string().nullable().parse(answer);
  if (text && text.length > MAX_CHARS) {
    throw new ProblemError(`${name} cannot be read: it has over ${grouped(MAX_CHARS)} characters. ${SMALLER}`);
  }
  recent.set(key, text);
  for (const old of [...recent.keys()].slice(0, -TEXTS_KEPT)) recent.delete(old);
  return text;
}

const faultSchema = z.object({ name: z.string(), officeIssue: z.object({ code: z.string() }).optional() });

function causeOf(error: unknown, bytes: Buffer): string {
  if (error instanceof ParserLimitError) {
    const limit = error.limit === 'time' ? `${LIMITS.seconds} seconds` : `${LIMITS.megabytes / 1024} GB of memory`;
    return `it takes over ${limit}. ${SMALLER}`;
  }
  const fault = faultSchema.safeParse(error).data;
  const code = fault?.officeIssue?.code ?? fault?.name ?? '';
  if (/password|decryption/i.test(code)) return 'it is encrypted. Use a copy that has no password.';
  if (code === 'ZIP_SIZE_LIMIT_EXCEEDED') return `it unpacks to over ${MAX_UNPACKED_MEGABYTES} MB. ${SMALLER}`;
  if (/LIMIT_EXCEEDED|TOO_LARGE/.test(code)) return `it has too many parts. ${SMALLER}`;
  if (bytes.toString('hex', 0, 4) === COMPOUND_FILE) {
    return "it is in one of Office's formats from before 2007. Save it as .docx, .xlsx or .pptx.";
  }
  return `it is damaged (${oneLine(messageOf(error).replace('[OfficeParser]: ', ''), 200)}). Use a sound copy.`;
}
