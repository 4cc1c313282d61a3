import matter from 'gray-matter';
import { DefinitionError } from '../fault';
import { fieldNamed, isRestriction } from './field-names';

const MAX_HEADER_BYTES = 32 * 1024;
const OPENING = /^(-{3,}(?!-)|`{3,}(?!`))\s*(\S*)$/;
const PLAIN_KEY = /^(\w[\w -]{0,30}):/;
/** Matches a key as YAML, TOML, JSON or Markdown would write it. */
const ANY_KEY = /^\W*(\w[\w -]{0,30})["'*]*\s*[:=]/;
export const NOT_IN_FRONT_MATTER =
  'This field is not in front matter. Begin the file with a line of ---, then the fields, then --- again.';

export interface FrontMatter {
  /** The opening and closing lines, or null when the file is only a prompt. */
  fences: [string, string] | null;
  header: string;
  /** The line of the file on which `header` begins. */
  firstLine: number;
  body: string;
}

/**
 * Splits a text with LF line ends. The fences are checked here and written plainly for gray-matter, which knows only
 * one form of them. It never sees the language on the opening line, so it cannot run its JavaScript engine.
 */
export function splitFrontMatter(text: string): FrontMatter {
  const lines = text.split('\n');
  const start = lines.findIndex((line) => line.trim());
  const opening = lines[start]?.trim() ?? '';
  const [, fence, language = ''] = OPENING.exec(opening) ?? [];
  if (!fence) return promptOnly(lines);
  if (!/^(|json|ya?ml)$/i.test(language)) {
    throw new DefinitionError(start + 1, `Front matter is YAML or JSON, never "${language}". Begin it with --- alone.`);
  }

  const indent = /^\s*/.exec(lines[start] ?? '')?.[0].length ?? 0;
  const closing = fence.startsWith('-') ? /^(-{3,}|\.{3})$/ : /^`{3,}$/;
  const end = lines.findIndex((line, at) => at > start && closing.test(line.trim()) && line.search(/\S/) <= indent);
  if (end < 0) {
    throw new DefinitionError(
      start + 1,
      `The front matter is never closed. Put ${fence} on a line after its last field.`,
    );
  }
  const inside = lines.slice(start + 1, end).join('\n');
  if (Buffer.byteLength(inside) > MAX_HEADER_BYTES) {
    throw new DefinitionError(
      start + 1,
      `The front matter is over the limit of ${MAX_HEADER_BYTES / 1024} KB. Shorten it.`,
    );
  }
  const next = lines.findIndex((line, at) => at > end && line.trim() && !closing.test(line.trim()));
  const stray = restrictionFrom(lines, next);
  if (stray !== null) {
    throw new DefinitionError(stray + 1, `This field is below the front matter. Move it above line ${end + 1}.`);
  }
  // gray-matter's time grows with the square of the length of a run of blank lines, so a very long run is shortened.
  const header = inside.replaceAll(/\s{1000,}/g, (gap) => gap.slice(0, 500) + gap.slice(-500));
  // Only a whole line may close the front matter, so the delimiter includes its line end. gray-matter drops one more
  // line end after it, which the empty line supplies.
  const file = matter([fence, header, fence, '', ...lines.slice(end + 1)].join('\n'), {
    delimiters: [fence, `${fence}\n`],
    // `readHeader` parses the fields. gray-matter's own parser refuses slips that other products accept.
    engines: { yaml: () => ({}) },
  });
  return {
    fences: [opening, lines[end]?.trim() ?? fence],
    header: file.matter.slice(1),
    firstLine: start + 2,
    body: file.content,
  };
}

/** Returns the line of the first restricting field in the run of fields that begins at `start`, or null. */
function restrictionFrom(lines: readonly string[], start: number): number | null {
  for (let at = start; ; at++) {
    const key = PLAIN_KEY.exec(lines[at] ?? '')?.[1] ?? '';
    if (isRestriction(key)) return at;
    if (!fieldNamed(key)) return null;
  }
}

/** Reads a file that has no front matter. Throws for fields in it, or the agent would be left with every tool. */
function promptOnly(lines: readonly string[]): FrontMatter {
  const stray = lines.findIndex((line) => {
    const key = ANY_KEY.exec(line)?.[1] ?? '';
    return isRestriction(key) || fieldNamed(key) === 'name' || fieldNamed(key) === 'description';
  });
  if (stray < 0) return { fences: null, header: '', firstLine: 1, body: lines.join('\n') };
  throw new DefinitionError(stray + 1, NOT_IN_FRONT_MATTER);
}

/** Writes a new file's text. The prompt goes in as an object, or gray-matter would look for front matter in it. */
export function joinFrontMatter(fields: Record<string, unknown>, prompt: string): string {
  return matter.stringify({ content: prompt }, fields);
}
