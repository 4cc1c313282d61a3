/** Some lines in a row. `start` counts from 1. An empty span lies just before the line `start`. */
export interface Span {
  start: number;
  count: number;
}

/** The lines of `old` are replaced by those of `new`. */
export type Replacement = Record<'old' | 'new', Span>;

/** Returns a line's number on the other side of a diff, or null if the diff changes the line. */
export function across(replacements: readonly Replacement[], from: 'old' | 'new', line: number): number | null {
  const to = from === 'old' ? 'new' : 'old';
  let shift = 0;
  for (const { [from]: here, [to]: there } of replacements) {
    if (line < here.start) break;
    if (line < here.start + here.count) return null;
    shift += there.count - here.count;
  }
  return line + shift;
}
