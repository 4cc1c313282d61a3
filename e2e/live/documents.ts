import type { Files } from './ask.ts';

const WHO = ['The team', 'The supplier', 'The night shift', 'The committee', 'The customer', 'Support', 'The auditor'];
const DID = ['reviewed', 'asked about', 'postponed', 'agreed to revisit', 'wrote up', 'compared', 'had no comment on'];
const WHAT = ['the delivery dates', 'the spring budget', 'the storage room', 'the old contract', 'the training plan'];
const WHEN = ['in week 12', 'before the holiday', 'on 3 March', 'after 2 reminders', 'for the 4th time', 'at noon'];
const LINES = 90;

/** Returns about 5 KB of filler notes, with these sentences among them. The same seed gives the same text. */
export function padded(seed: number, sentences: string[]): string {
  const lines = Array.from({ length: LINES }, (_, line) => {
    const pick = (words: string[], step: number): string =>
      words[(seed * step + line * line + line * step) % words.length];
    return `${pick(WHO, 3)} ${pick(DID, 5)} ${pick(WHAT, 7)} ${pick(WHEN, 11)}.`;
  });
  for (const [index, sentence] of sentences.entries()) lines.splice(10 + ((seed * 13) % 30) + index * 25, 0, sentence);
  return `${lines.join('\n')}\n`;
}

/** Returns a long document for each entry of `facts`, at the path that `pathOf` gives for the entry's name. */
export function documents(pathOf: (name: string) => string, facts: Record<string, string[]>): Files {
  return Object.fromEntries(
    Object.entries(facts).map(([name, sentences], n) => [pathOf(name), padded(n + 1, sentences)]),
  );
}

/** Returns about 4 KB of correct functions, with `code` among them. */
export function sourceAround(name: string, code: string): string {
  const fillers = Array.from(
    { length: 36 },
    (_, n) =>
      `/** Returns the ${name} value plus ${n}. */\nexport function ${name}Plus${n}(value) {\n  return value + ${n};\n}\n`,
  );
  return fillers.toSpliced(name.length * 3, 0, code).join('\n');
}
