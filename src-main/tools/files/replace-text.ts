import { ProblemError } from '../../../src-shared/problem';
import { listSome } from '../../../src-shared/text';
import { explainMiss, firstDifference, foldLookAlikes, lineOf } from './near-miss';
import { withLineEnds } from './text-file';

const MATCHES_NAMED = 8;
const MAX_REPLACEMENTS = 10_000;

export interface Edit {
  oldText: string;
  newText: string;
  replaceAll?: boolean | undefined;
}

export interface Replaced {
  text: string;
  count: number;
  /** Where the first match began, such as "line 3". */
  where: string;
  /** Set when oldText matched only by treating look-alike characters as equal. It names the first such character. */
  difference: string | null;
}

/** Replaces the one occurrence of `oldText`, or all of them. LF and CRLF line ends count as equal. */
export function replaceText(path: string, text: string, { oldText, newText, replaceAll = false }: Edit): Replaced {
  const plain = withLineEnds(text, '\n');
  const before = withLineEnds(oldText, '\n');
  const after = withLineEnds(newText, '\n');
  if (before === after) throw new ProblemError('oldText and newText are the same, so there is nothing to change.');
  const isExact = plain.includes(before);
  const found = isExact
    ? find(plain, before, replaceAll)
    : find(foldLookAlikes(plain), foldLookAlikes(before), replaceAll);
  const [first] = found;
  if (first === undefined) {
    const hints = explainMiss(plain, before);
    throw new ProblemError(
      [`oldText is not in ${path}.`, ...hints, 'Read the file and copy the text exactly.'].join(' '),
    );
  }
  if (found.length > 1 && !replaceAll) {
    const lines = listSome([...new Set(found.map((at) => String(lineOf(plain, at))))]);
    throw new ProblemError(
      `oldText is in ${path} more than once (line ${lines}). Add the text around it, so that it matches once, or set replaceAll.`,
    );
  }
  if (found.length > MAX_REPLACEMENTS) {
    throw new ProblemError(`oldText is in ${path} over ${MAX_REPLACEMENTS} times. Use the terminal for that many.`);
  }
  return {
    text: splice(text, found, before, after),
    count: found.length,
    where: `line ${lineOf(plain, first)}`,
    difference: isExact ? null : firstDifference(plain, first, before),
  };
}

/** Finds the matches. Overlapping ones make a single edit ambiguous, so they are skipped only when replacing all. */
function find(text: string, wanted: string, all: boolean): number[] {
  const [step, most] = all ? [wanted.length, MAX_REPLACEMENTS + 1] : [1, MATCHES_NAMED];
  const found: number[] = [];
  for (let at = text.indexOf(wanted); at >= 0 && found.length < most; at = text.indexOf(wanted, at + step)) {
    found.push(at);
  }
  return found;
}

/** Replaces only the part that differs, so that the file keeps its own line ends and look-alikes in the rest. */
function splice(text: string, found: readonly number[], before: string, after: string): string {
  const shortest = Math.min(before.length, after.length);
  let head = 0;
  while (head < shortest && before[head] === after[head]) head++;
  let tail = 0;
  while (head + tail < shortest && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const middle = after.slice(head, after.length - tail);

  const indexOf = indexWithLineEnds(text);
  let result = '';
  let copied = 0;
  for (const at of found) {
    const start = indexOf(at + head);
    result += text.slice(copied, start) + withLineEnds(middle, lineEndNear(text, start));
    copied = indexOf(at + before.length - tail);
  }
  return result + text.slice(copied);
}

/** Returns a function that maps an index in the LF form of the text to the real index. Indexes must come in order. */
function indexWithLineEnds(text: string): (plainIndex: number) => number {
  let passed = 0;
  let next = text.indexOf('\r\n');
  return (plainIndex) => {
    for (; next >= 0 && next < plainIndex + passed; next = text.indexOf('\r\n', next + 2)) passed++;
    return plainIndex + passed;
  };
}

function lineEndNear(text: string, index: number): string {
  const next = text.indexOf('\n', index);
  return text[(next >= 0 ? next : text.lastIndexOf('\n')) - 1] === '\r' ? '\r\n' : '\n';
}
