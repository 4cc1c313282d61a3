/** Puts commas between the thousands. `toLocaleString` is avoided, as its first call blocks for some 40 ms. */
export function grouped(count: number): string {
  return String(count).replace(/^-?\d+/, (whole) => whole.replaceAll(/\B(?=(\d{3})+$)/g, ','));
}

/** Splits a text into lines that keep their ends. */
export function splitLines(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

export function plural(count: number, noun: string): string {
  return `${grouped(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** Returns the text on one line of at most `limit` characters. */
export function oneLine(text: string, limit: number): string {
  const line = text
    .trimStart()
    .slice(0, limit * 4)
    .replaceAll(/\s+/g, ' ')
    .trim();
  return line.length <= limit ? line : `${line.slice(0, limit - 1).toWellFormed()}…`;
}

/** Keeps the start and the end of a text within `limit` characters, and marks the cut. */
export function cutMiddle(text: string, limit: number, hint = ''): string {
  if (text.length <= limit) return text;
  const mark = (cut: number): string => `\n[… ${plural(cut, 'character')} cut${hint && `; ${hint}`} …]\n`;
  const kept = Math.max(0, limit - mark(text.length).length);
  const head = Math.ceil(kept / 2);
  return (text.slice(0, head) + mark(text.length - kept) + text.slice(text.length - (kept - head))).toWellFormed();
}

/** Lists the first few names, and counts the rest. */
export function listSome(names: readonly string[], limit = 8): string {
  const shown = names.slice(0, limit).join(', ');
  return names.length > limit ? `${shown} and ${names.length - limit} more` : shown;
}

/** Whether the text has each word of the query, in any case and any order. Part of a word is enough. */
export function holdsEveryWord(text: string, query: string): boolean {
  const lower = text.toLowerCase();
  return query
    .toLowerCase()
    .split(/\s+/)
    .every((word) => lower.includes(word));
}
