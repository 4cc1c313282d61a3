/** A name or a path, with the lower-case form that is searched. */
export interface Candidate {
  text: string;
  lower: string;
}

export function candidate(text: string): Candidate {
  return { text, lower: text.toLowerCase() };
}

/** Returns the best matches, best first. It keeps only `limit` as it goes, so a long list is never sorted. */
export function bestMatches(candidates: readonly Candidate[], query: string, limit: number): string[] {
  const wanted = query.toLowerCase().replaceAll('\\', '/').replace(/^\.\//, '');
  const best: { text: string; cost: number }[] = [];
  for (const { text, lower } of candidates) {
    const cost = costOf(lower, wanted);
    if (cost >= (best[limit - 1]?.cost ?? Infinity)) continue;
    best.splice(best.findLastIndex((kept) => kept.cost <= cost) + 1, 0, { text, cost });
    best.length = Math.min(best.length, limit);
  }
  // Scattered letters match a great deal, so they count only when nothing better does.
  const close = best.filter(({ cost }) => cost < SCATTERED);
  return (close.length ? close : best).map(({ text }) => text);
}

/** One rank costs more than any path is long, so that length only breaks ties. */
const RANK = 10_000;
const SCATTERED = 5 * RANK;

function costOf(path: string, wanted: string): number {
  if (path === wanted) return path.endsWith('/') ? Infinity : 0;
  const name = path.lastIndexOf('/', path.length - 2) + 1;
  // With nothing typed after a folder, what is directly in it comes first, and hidden files after the others.
  if (name === wanted.length && path.startsWith(wanted)) return RANK + (path[name] === '.' ? 1 : 0);
  if (wanted && path.startsWith(wanted, name)) return RANK + path.length;
  if (path.startsWith(wanted)) return 2 * RANK + path.length;
  const at = path.lastIndexOf(wanted);
  if (at >= 0) return (at >= name ? 3 : 4) * RANK + path.length;
  return hasInOrder(path, wanted) ? SCATTERED + path.length : Infinity;
}

function hasInOrder(path: string, wanted: string): boolean {
  let from = 0;
  for (const letter of wanted) {
    from = path.indexOf(letter, from) + 1;
    if (from === 0) return false;
  }
  return true;
}
