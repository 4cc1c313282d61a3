/** Splits a text so that every second piece is one of the query's words. */
export function markWords(text: string, query: string): string[] {
  const words = query.split(/\s+/).filter(Boolean);
  if (words.length === 0) return [text];
  const escaped = words.toSorted((a, b) => b.length - a.length).map((word) => RegExp.escape(word));
  return text.split(new RegExp(`(${escaped.join('|')})`, 'iu'));
}
