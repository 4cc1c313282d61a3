const FENCED = String.raw`^[ \t>]*(?<fence>\x60{3,}(?!.*\x60)|~{3,})[^]*?(?:^[ \t>]*\k<fence>|(?![^]))`;
const CODE_OR_COMMENT = new RegExp(
  String.raw`${FENCED}|(?<ticks>\x60{1,2})[^\x60\n].*?\k<ticks>|<!--[^]*?(?:-->|(?![^]))`,
  'gm',
);

/** Returns the text with its code and comments blanked out. Every other character stays where it was. */
function proseOf(text: string): string {
  return text.replaceAll(CODE_OR_COMMENT, (part) => ' '.repeat(part.length));
}

export function withoutComments(text: string): string {
  return text.replaceAll(CODE_OR_COMMENT, (part) => (part.startsWith('<!--') && part.endsWith('-->') ? '' : part));
}

/** Returns the paths that follow an `@`, without the punctuation around them. A space in a path is written as `\ `. */
export function importsIn(text: string): string[] {
  const written = proseOf(text).match(/(?<=(?:^|[\s([*_"'“])@)(?:\\ |[^\s#,;:!?*"'”()[\]<>|，。、）]){1,500}/g) ?? [];
  const paths = written.map((path) =>
    path
      .replace(/[._]+$/, '')
      .replaceAll('\\ ', ' ')
      .replaceAll('\\', '/'),
  );
  return [...new Set(paths)].filter(Boolean);
}

/** Splits a text before each heading. The parts add up to the whole text. */
export function sectionsOf(text: string): string[] {
  const starts = [0, ...[...proseOf(text).matchAll(/(?<=\n)#{1,6} /g)].map(({ index }) => index)];
  return starts.map((start, at) => text.slice(start, starts[at + 1]));
}
