/** Returns the known word from which this one differs by one letter that is added, dropped, changed or moved. */
export function nearMiss(word: string, known: Iterable<string>): string | undefined {
  if (word.length < 4 || word.length > 40) return undefined;
  const forms = new Set(withOneDropped(word));
  return [...known].find((each) => withOneDropped(each).some((form) => forms.has(form)));
}

function withOneDropped(word: string): string[] {
  return Array.from({ length: word.length + 1 }, (_, index) => word.slice(0, index) + word.slice(index + 1));
}
