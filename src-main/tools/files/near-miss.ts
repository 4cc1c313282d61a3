/** Characters that look like the ASCII one beside them. Each is one UTF-16 unit, so replacing them moves no index. */
const LOOK_ALIKES: [RegExp, string, string][] = [
  [/[\u00A0\u2007\u202F]/g, ' ', 'no-break space'],
  [/[\u2000-\u200A\u205F\u3000]/g, ' ', 'typographic space'],
  [/[\u2018-\u201B\u02BC]/g, "'", 'curly quote'],
  [/[\u201C-\u201F]/g, '"', 'curly quote'],
  [/[\u2010-\u2015\u2212]/g, '-', 'dash'],
];
const OTHER_NAMES: [RegExp, string][] = [
  [/ /, 'space'],
  [/\t/, 'tab'],
  [/\n/, 'line end'],
  [/\p{M}/u, 'combining mark'],
  [/[\p{C}\p{Z}]/u, 'invisible character'],
];
const LINE_NUMBER = /^ *\d+\t/gm;
/** A shorter run of matching characters may be chance. */
const TELLING_LENGTH = 12;

export function foldLookAlikes(text: string): string {
  return LOOK_ALIKES.reduce((folded, [pattern, plain]) => folded.replaceAll(pattern, plain), text);
}

export function lineOf(text: string, index: number): number {
  let line = 1;
  for (let at = text.indexOf('\n'); at >= 0 && at < index; at = text.indexOf('\n', at + 1)) line++;
  return line;
}

/** Names the first character in which the text from `at` differs from `wanted`. */
export function firstDifference(text: string, at: number, wanted: string, { byLine = true } = {}): string {
  let length = 0;
  for (const character of wanted) {
    if (!text.startsWith(character, at + length)) break;
    length += character.length;
  }
  const holder = byLine ? `line ${lineOf(text, at + length)}` : 'the file';
  return `${holder} has ${nameAt(text, at + length)} where oldText has ${nameAt(wanted, length)}`;
}

function nameAt(text: string, index: number): string {
  const code = text.codePointAt(index);
  if (code === undefined) return 'nothing more';
  const character = String.fromCodePoint(code);
  const name =
    LOOK_ALIKES.find(([pattern]) => character.match(pattern))?.[2] ??
    OTHER_NAMES.find(([pattern]) => pattern.test(character))?.[1];
  return `U+${code.toString(16).toUpperCase().padStart(4, '0')} (${name ?? character})`;
}

/** Returns sentences that explain why `wanted` is not in the text, as far as that can be told. */
export function explainMiss(text: string, wanted: string, { byLine = true } = {}): string[] {
  const bare = wanted.replaceAll(LINE_NUMBER, '');
  if (bare !== wanted && (!text.match(LINE_NUMBER) || text.includes(bare))) {
    return ["It holds read_file's line numbers, which are not part of the file: leave out each number and its tab."];
  }
  const hints = squeeze(text).includes(squeeze(wanted)) ? ['It is there with other spacing or indentation.'] : [];
  const length = longestStart(text, wanted);
  if (length < TELLING_LENGTH && !skeleton(text).includes(skeleton(wanted))) return hints;
  if (length === 0) return [...hints, `It begins with ${nameAt(wanted, 0)}, which the file does not have.`];
  return [
    ...hints,
    `At the nearest match, ${firstDifference(text, text.indexOf(wanted.slice(0, length)), wanted, { byLine })}.`,
  ];
}

function squeeze(text: string): string {
  return text.replaceAll(/\s+/g, '');
}

/** Returns the text without what is easy to overlook: spaces, invisible characters, accents and look-alikes. */
function skeleton(text: string): string {
  return foldLookAlikes(text.normalize('NFKD')).replaceAll(/[\s\p{Cc}\p{Cf}\p{M}]+/gu, '');
}

/** Returns the length of the longest prefix of `wanted` that the text holds. */
function longestStart(text: string, wanted: string): number {
  let [found, missing] = [0, wanted.length];
  while (missing - found > 1) {
    const middle = Math.floor((found + missing) / 2);
    if (text.includes(wanted.slice(0, middle))) found = middle;
    else missing = middle;
  }
  return found;
}
