/** A file of the project, and perhaps a line of it. */
export interface Place {
  path: string;
  line: number | null;
}

const LINE = /(?::(\d{1,7})(?:[:–-]\d+){0,2}|#L(\d{1,7})(?:-L?\d+)?)$/;
const FILE_NAME = /(\.[a-z]\w*|(^|[/\\])(Makefile|Dockerfile))$/i;
/** A host name with a port, such as `example.com:8080`, looks just like a file with a line. */
const HOST = /^[\w.@-]+\.(com|org|net|io|dev|app|ai|co|local|internal|test|example)$/i;
/** Matches a URL scheme or a network path. A single letter before a colon is a Windows drive, and does not match. */
const NOT_A_PATH = /^([a-z][\w+.-]+:|[/\\]{2})/i;
const WORD = /[^\s"'`<>,;(){}“”‘’]+/g;

/** Reads `path:line`, also with a column or a range after it. */
export function readPlace(text: string): Place | null {
  const match = text.length < 500 ? LINE.exec(text) : null;
  const path = text.slice(0, match?.index ?? 0);
  if (!match || !FILE_NAME.test(path) || HOST.test(path) || NOT_A_PATH.test(path)) return null;
  return { path, line: Math.max(1, Number(match[1] ?? match[2])) };
}

/** Returns the file that a Markdown link leads to, or null when the link leads elsewhere. */
export function readLink(url: string): Place | null {
  const target = decode(url);
  const place = readPlace(target);
  const path = target.replace(/[#?].*/s, '');
  return place ?? (FILE_NAME.test(path) && !NOT_A_PATH.test(path) ? { path, line: null } : null);
}

function decode(url: string): string {
  try {
    return decodeURIComponent(url);
  } catch {
    return url;
  }
}

/** Finds each `path:line` in a sentence, without the punctuation around it. */
export function findPlaces(text: string): { start: number; end: number }[] {
  if (!/:\d/.test(text)) return [];
  return [...text.matchAll(WORD)].flatMap(({ 0: word, index }) => {
    if (word.length >= 500) return [];
    const lead = /^[[@]*/.exec(word)?.[0].length ?? 0;
    const bare = word.slice(lead).replace(/[.:!?\]]+$/, '');
    return readPlace(bare) ? [{ start: index + lead, end: index + lead + bare.length }] : [];
  });
}
