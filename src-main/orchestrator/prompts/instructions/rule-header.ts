import { posix } from 'node:path';
import { ProblemError } from '../../../../src-shared/problem';
import { oneLine } from '../../../../src-shared/text';

export type RuleFormat = 'claude' | 'cursor' | 'copilot';

/** Says when an agent is given a file. */
export type When =
  | { kind: 'always' }
  | { kind: 'matching'; patterns: string[] }
  | { kind: 'described'; description: string }
  | { kind: 'never'; reason: string };

export const ALWAYS: When = { kind: 'always' };
const PATTERN_FIELDS = { claude: 'paths', cursor: 'globs', copilot: 'applyto' };
const HEADER = /^\s*---+[ \t]*\n((?:[^]*?\n)??)[ \t]*---+[ \t]*(?=\n|$)/;
const MAX_HEADER = 10_000;
const MAX_ALTERNATIVES = 200;

/** Reads a rule's front matter line by line, because Cursor writes values such as `*.ts`, which YAML refuses. */
export function readRule(text: string, format: RuleFormat): { when: When; body: string } {
  const [header = '', fields = ''] = HEADER.exec(text) ?? [];
  if (!header && /^\s*---+[ \t]*\n[\w-]+:/.test(text)) {
    throw new ProblemError('The front matter is never closed. Put --- on a line after its last field.');
  }
  if (fields.length > MAX_HEADER) throw new ProblemError('The front matter is over 10,000 characters. Shorten it.');
  const values = new Map(
    [...fields.matchAll(/^([\w-]+)[ \t]*:(.*(?:\n(?![\w-]+[ \t]*:).*)*)/gm)].map(([, key = '', value = '']) => [
      key.toLowerCase(),
      value.replaceAll(/(^|[ \t])#.*/gm, '').trim(),
    ]),
  );
  return { when: whenOf(values, format), body: text.slice(header.length) };
}

function whenOf(values: ReadonlyMap<string, string>, format: RuleFormat): When {
  if (/(coding|cloud)-agent/.test(values.get('excludeagent') ?? '')) {
    return { kind: 'never', reason: 'It is for code review only' };
  }
  if (format === 'cursor' && /^["']?true/i.test(values.get('alwaysapply') ?? '')) return ALWAYS;
  const patterns = patternsIn(values.get(PATTERN_FIELDS[format]) ?? '');
  if (patterns.length > 0)
    return patterns.every((each) => /^[*/]+$/.test(each)) ? ALWAYS : { kind: 'matching', patterns };
  if (format === 'claude') return ALWAYS;
  const description = oneLine((values.get('description') ?? '').replaceAll(/^[|>][+-]?|^["']|["']$/g, ''), 200);
  return description
    ? { kind: 'described', description }
    : { kind: 'never', reason: 'It names no files and has no description' };
}

/** Reads patterns from a YAML list in either form, or from one text with commas. */
function patternsIn(value: string): string[] {
  const list = value
    .replace(/^[|>][+-]?/, '')
    .replace(/^\[([^]*)\]$/, '$1')
    .replaceAll(/^[ \t]*- |["'“”‘’]/gm, '');
  const patterns = (list.match(/(?:\{[^}\n]*\}|[^,\n])+/g) ?? []).map((each) => each.trim());
  const costly = patterns.find(isCostly);
  if (costly) throw new ProblemError(`The pattern ${oneLine(costly, 60)} is too complex. Write it as several.`);
  return patterns.filter((each) => each && each !== 'null');
}

/** Matching expands every choice in braces and backtracks over stars, so a cloned rule could otherwise freeze the app. */
function isCostly(pattern: string): boolean {
  const choices = pattern.split('{').reduce((product, part) => product * part.split(',').length, 1);
  return (
    pattern.length > 500 ||
    choices > MAX_ALTERNATIVES ||
    /\{[^}]*\.\./.test(pattern) ||
    /(\*[^*/,]+\**){5}|(\*\*.+){5}/.test(pattern)
  );
}

/** A pattern with no slash matches at any depth, a folder's name matches everything in it, and `!` excludes. */
export function matches(patterns: readonly string[], path: string): boolean {
  // A star does not match a name that begins with a dot, such as .github.
  const undotted = (text: string): string => text.replaceAll(/(?<=^|\/)\./g, '\u0001');
  const plain = undotted(path);
  const test = (written: string): boolean => {
    const trimmed = written.replaceAll('\\', '/').replace(/\/$/, '');
    const pattern = trimmed.includes('/') ? trimmed.replace(/^\.?\//, '') : `**/${trimmed}`;
    const forms = /\*[^/]*$/.test(pattern) ? [pattern] : [pattern, `${pattern}/**`];
    return forms.some(
      (form) => posix.matchesGlob(path, form) || (plain !== path && posix.matchesGlob(plain, undotted(form))),
    );
  };
  return patterns.findLast((each) => test(each.replace(/^!/, '')))?.startsWith('!') === false;
}
