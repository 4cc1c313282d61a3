const FILLERS = new Set(
  'a an the to of in on for and or with please can could you i we my our this that it'.split(' '),
);
const MOST_WORDS = 5;
const MOST_CHARS = 40;

/** Makes a branch's name of the first words of a title. The name is one that git accepts, and is none of `taken`. */
export function suggestBranchName(title: string, taken: readonly string[] = []): string {
  const words = (title.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).filter((word) => !FILLERS.has(word));
  const stem =
    Array.from(words.slice(0, MOST_WORDS).join('-')).slice(0, MOST_CHARS).join('').replace(/-$/, '') || 'work';
  // Git keeps a branch as a file, so `fix` cannot stand beside `fix/login`, nor beside `Fix` on some disks.
  const used = new Set(['head', ...taken.map((name) => name.toLowerCase().split('/')[0])]);
  let name = stem;
  for (let count = 2; used.has(name); count++) name = `${stem}-${count}`;
  return name;
}
