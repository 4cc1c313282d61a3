import { isDeepStrictEqual } from 'node:util';
import { isObject } from '../../storage/json-file';

function mergeDependencies(base: unknown, ours: unknown, theirs: unknown, depth: number): unknown {
  if (isDeepStrictEqual(base, theirs) || isDeepStrictEqual(ours, theirs)) return ours;
  if (isDeepStrictEqual(base, ours)) return theirs;
  const before = base ?? {};
  if (!isObject(before) || !isObject(ours) || !isObject(theirs)) throw new RangeError('Both sides changed one value.');
  const keys = [...new Set([...Object.keys(ours), ...Object.keys(theirs)])];
  if (depth > 0) keys.sort((a, b) => a.localeCompare(b, 'en'));
  return Object.fromEntries(
    keys.map((key) => {
      // Elsewhere, as in `exports`, the order of keys has a meaning, so only the author can merge them.
      const mayDescend = depth === 0 && /dependencies$/i.test(key);
      const sides = [before[key], ours[key], theirs[key]].map((value) => (mayDescend ? value : JSON.stringify(value)));
      const merged = mergeDependencies(sides[0], sides[1], sides[2], depth + 1);
      return [key, !mayDescend && typeof merged === 'string' ? JSON.parse(merged) : merged];
    }),
  );
}

/**
 * Merges a package.json by key, since two new dependencies nearly always touch the same line. Returns null when the
 * sides disagree, or when writing the file back would change its formatting in the folder.
 */
export function mergePackageJson(base: string, ours: string, theirs: string): string | null {
  const indent = /^[ \t]+/m.exec(ours)?.[0] ?? '';
  const print = (value: unknown): string =>
    JSON.stringify(value, null, indent).replaceAll('\n', ours.includes('\r\n') ? '\r\n' : '\n') +
    ours.slice(ours.trimEnd().length);
  try {
    if (print(JSON.parse(ours)) !== ours) return null;
    return print(mergeDependencies(JSON.parse(base), JSON.parse(ours), JSON.parse(theirs), 0));
  } catch {
    return null;
  }
}
