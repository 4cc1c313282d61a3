import { ProblemError } from '../../../src-shared/problem';
import { plural } from '../../../src-shared/text';

export interface PageRequest {
  /** The first line and its first character, both counted from 1. */
  offset: number;
  column: number;
  limit: number;
  /** The most characters that the page may hold. */
  room: number;
  /** Whether each line begins with its number and a tab. */
  numbered: boolean;
}

type Chunks = AsyncIterable<string> | Iterable<string>;

/** Returns one page of a text of any size. If more follows, the page ends by saying how to get the next. */
export async function readPage(chunks: Chunks, request: PageRequest): Promise<string> {
  const { offset, column, limit, room, numbered } = request;
  const ahead = await textFrom(chunks, offset, column, room + 1);
  if (ahead === '') return '[Empty]';
  const label = (line: number): string => (numbered ? `${line}\t` : '');

  let page = '';
  let end = 0;
  let lines = 0;
  while (lines < limit && end < ahead.length) {
    const next = ahead.indexOf('\n', end) + 1 || ahead.length;
    const line = label(offset + lines) + ahead.slice(end, next);
    if (page.length + line.length > room) break;
    page += line;
    end = next;
    lines++;
  }
  if (end === ahead.length) return page;
  if (lines > 0) {
    const next = offset + lines;
    return `${page}[Lines ${offset} to ${next - 1}. There is more: read on with offset=${next}.]`;
  }
  const left = room - label(offset).length;
  const cut = /[\uD800-\uDBFF]/.test(ahead.charAt(left - 1)) ? left - 1 : left;
  const hint = `[Line ${offset} goes on: read on with offset=${offset}, column=${column + cut}.]`;
  return `${label(offset)}${ahead.slice(0, cut)}\n${hint}`;
}

/** Returns at least `length` characters from the given line and column, or all that is left. */
async function textFrom(chunks: Chunks, offset: number, column: number, length: number): Promise<string> {
  let line = 1;
  let skip = column - 1;
  let text = '';
  let lineIsOpen = false;
  for await (const chunk of chunks) {
    if (chunk) lineIsOpen = !chunk.endsWith('\n');
    let start = 0;
    while (line < offset) {
      start = chunk.indexOf('\n', start) + 1;
      if (start === 0) break;
      line++;
    }
    if (line < offset) continue;
    const skipped = chunk.slice(start, start + skip);
    if (skipped.includes('\n')) throw shortLine(offset, column);
    skip -= skipped.length;
    text += chunk.slice(start + skipped.length);
    if (text.length >= length) break;
  }
  if (text !== '' || (offset === 1 && column === 1)) return text;
  const total = lineIsOpen ? line : line - 1;
  if (offset <= total) throw shortLine(offset, column);
  throw new ProblemError(`offset=${offset} is past the end: the text has ${plural(total, 'line')}.`);
}

function shortLine(offset: number, column: number): ProblemError {
  return new ProblemError(`Line ${offset} ends before column ${column}. Leave column out.`);
}
