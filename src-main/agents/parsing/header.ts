import { type Document, isMap, isScalar, LineCounter, parseDocument, type YAMLError } from 'yaml';
import { messageOf } from '../../../src-shared/problem';
import { oneLine } from '../../../src-shared/text';
import { DefinitionError } from '../fault';
import { beginsAsRestriction, fieldNamed } from './field-names';
import type { FrontMatter } from './front-matter';
import { toolsNamed } from './tool-names';

const MAX_ALIASES = 50;
const KEY = /^(\s*)([\w-]+):(?:\s|$)/;

export interface Entry {
  key: string;
  /** The value holds only strings, arrays and Maps, so that a name such as `007` or `no` stays as written. */
  value: unknown;
  line: number;
}

export function readHeader(front: FrontMatter): Entry[] {
  const { document, lineAt } = parseHeader(front, 'failsafe');
  const { contents } = document;
  if (contents === null) return [];
  if (!isMap(contents)) throw notFields(front);
  const lines = new Map(contents.items.map(({ key }) => [isScalar(key) && key.value, lineAt(key.range[0])]));
  return [...valuesOf(document, front)].map(([key, value]) => {
    if (typeof key !== 'string') throw notFields(front);
    return { key, value, line: lines.get(key) ?? front.firstLine };
  });
}

function notFields(front: FrontMatter): DefinitionError {
  return new DefinitionError(front.firstLine, 'The front matter must be fields, such as "name: scout".');
}

function valuesOf(document: Document, front: FrontMatter): Map<unknown, unknown> {
  try {
    const values: unknown = document.toJS({ mapAsMap: true, maxAliasCount: MAX_ALIASES });
    return values instanceof Map ? values : new Map();
  } catch (error) {
    const cause = /excessive/i.test(messageOf(error))
      ? `YAML aliases expand more than ${MAX_ALIASES} times. Write the values out.`
      : `${messageOf(error)}. Put a value that begins with * in quotes.`;
    const alias = front.header.split('\n').findIndex((line) => /[\s[,]\*\S/.test(line));
    throw new DefinitionError(front.firstLine + Math.max(alias, 0), cause);
  }
}

/** Parses the front matter as YAML, which also covers JSON. */
export function parseHeader(
  front: FrontMatter,
  schema: 'core' | 'failsafe',
): { document: Document.Parsed; lineAt: (offset: number) => number } {
  const parse = (text: string): ReturnType<typeof parseHeader> => {
    const lines = new LineCounter();
    const document = parseDocument(text, { schema, merge: true, prettyErrors: false, lineCounter: lines });
    return { document, lineAt: (offset) => front.firstLine + lines.linePos(offset).line - 1 };
  };
  const header = tidy(front.header);
  let parsed = parse(header);
  if (faultOf(parsed.document) || /<example>/.test(header)) parsed = parse(quoteDescription(header));
  const fault = faultOf(parsed.document);
  if (!fault) return parsed;
  throw new DefinitionError(
    parsed.lineAt(fault.pos[0]),
    `The front matter is not valid ${isJson(front) ? 'JSON' : 'YAML'}: ${oneLine(fault.message, 160)}.`,
  );
}

export function isJson(front: FrontMatter): boolean {
  return front.header.trimStart().startsWith('{');
}

function faultOf(document: Document): YAMLError | undefined {
  return document.errors[0] ?? document.warnings.find(({ code }) => code === 'TAG_RESOLVE_FAILED');
}

/** Mends mistakes that can be read in only one way. Every line keeps its number. */
function tidy(header: string): string {
  return header
    .replaceAll(/^[ \t\u00A0]+/gm, (indent) => indent.replaceAll('\t', '  ').replaceAll('\u00A0', ' '))
    .replaceAll(/^([\w-]+):\u00A0*(?=\S)/gm, (all, key: string) => (fieldNamed(key) ? `${key}: ` : all))
    .replaceAll(/^([\w-]+: +)(\*|#[\da-f]{3,8}) *$/gim, '$1"$2"')
    .replaceAll(/^(description: +)([^\s"'|>#].* #\S.*)$(?!\n )/gim, (_all, key: string, text: string) => {
      return key + JSON.stringify(text.trim());
    });
}

/** Quotes the description. People write it as prose, with colons and dialogues, and other products accept that. */
function quoteDescription(header: string): string {
  const lines = header.split('\n');
  const start = lines.findIndex((line) => /^description: +(?![\s|>]|(".*"|'.*')\s*$)/i.test(line));
  if (start < 0) return header;
  const next = lines.findIndex((line, at) => at > start && beginsField(line));
  const prose = lines.slice(start, next < 0 ? undefined : next);
  const text = prose
    .filter((line) => !line.startsWith('#'))
    .map((line) => line.trim())
    .join('\n')
    .replace(/^description: +/i, '');
  const quoted = `description: ${JSON.stringify(text.trim())}${'\n'.repeat(prose.length - 1)}`;
  return lines.toSpliced(start, prose.length, quoted).join('\n');
}

/** A known field ends a description however it is indented or punctuated, so that no restriction is swallowed. */
function beginsField(line: string): boolean {
  if (fieldNamed(/^\W*(\w[\w -]{0,30})["']?[:=]/.exec(line)?.[1] ?? '')) return true;
  if (isBrokenRestriction(line)) return true;
  const [, indent, key = ''] = KEY.exec(line) ?? [];
  return indent === '' && /^(?!user$|assistant$)[a-z]/.test(key);
}

/** "Tools grep glob" has lost its colon, whereas "Tools like grep help it" is a sentence. */
function isBrokenRestriction(line: string): boolean {
  if (!beginsAsRestriction(/\w[\w-]*/.exec(line)?.[0] ?? '')) return false;
  const words = line.trim().match(/(?<= )[a-z]+(?= )/g) ?? [];
  return words.filter((word) => toolsNamed(word).length === 0).length < 2;
}
