import type { Skill } from './library';

const FENCED = /^[ \t]*(`{3,20}|~{3,20}).*?^[ \t]*\1/gms;
/** Matches the digit of `$1`, but neither that of `$100` nor that of `$1.50`. */
const POSITION = String.raw`\d(?!\w|[.,]\d)`;
const FIRST_POSITION = new RegExp(String.raw`(?<!\\)\$(?=[01])${POSITION}`);
const PRICE = /(?<!\\)\$\d(\d|[.,]\d|[kKM]\b)/;
/** A text that is longer than this and declares no arguments is a manual, where `$0` is a price or a pattern. */
const LONGEST_UNDECLARED = 4000;
const FROM_ZERO = new RegExp(String.raw`(?<!\\)\$((?=0)${POSITION}|ARGUMENTS\[)`);
/** A quote counts only around a whole word, so that an apostrophe is an ordinary letter. */
const WORD = /"([^"]*)"(?!\S)|'([^']*)'(?!\S)|“([^”]*)”(?!\S)|\S+/g;

type Template = Pick<Skill, 'body' | 'argumentHint' | 'argumentNames'>;

/**
 * Puts what the user typed into a prompt, in one pass, so that no argument is itself taken for a placeholder.
 * Arguments that have no place in the prompt follow it.
 */
export function fillArguments(template: Template, typed: string): string {
  const { body, argumentNames } = template;
  const words = [...typed.matchAll(WORD)].map(([word, ...quoted]) => quoted.find((each) => each !== undefined) ?? word);
  const first = firstPosition(template);
  const unused = new Set(words.keys());
  const take = (index: number): string | undefined => (unused.delete(index), words[index]);
  const names = [String.raw`ARGUMENTS\[\d+\]`, ...['ARGUMENTS', ...argumentNames].map((name) => `${name}(?!\\w)`)];
  const placeholder = new RegExp(String.raw`(?<!\\)(\\*)\$(${names.join('|')}|\d+)`, 'g');

  const text = body.replaceAll(placeholder, (written, slashes: string, name: string, at: number) => {
    if (slashes.length === 1) return first === null && /^\d/.test(name) ? written : written.slice(1);
    let value: string | undefined;
    if (name === 'ARGUMENTS') {
      unused.clear();
      value = typed;
    } else if (name.startsWith('ARGUMENTS[')) value = take(Number(name.slice('ARGUMENTS['.length, -1)));
    else if (!/^\d+$/.test(name)) value = take(argumentNames.indexOf(name)) ?? '';
    else if (first !== null && isPosition(body, at + slashes.length + 1)) value = take(Number(name) - first);
    return value === undefined ? written : slashes + value;
  });
  return unused.size > 0 ? `${text}\n\nARGUMENTS: ${typed}` : text;
}

function isPosition(body: string, at: number): boolean {
  return new RegExp(`^${POSITION}`).test(body.slice(at, at + 3));
}

/**
 * Returns the number of the first argument, or null if a `$1` here is only a price or part of a script. Claude Code
 * counts from `$0`, but counted from `$1` when many commands were written, and no prompt means to skip an argument.
 */
function firstPosition({ body, argumentHint }: Template): number | null {
  const prose = body.replaceAll(FENCED, '');
  if (!argumentHint && (prose.length > LONGEST_UNDECLARED || PRICE.test(prose))) return null;
  const searched = FIRST_POSITION.test(prose) || !argumentHint || body.includes('$ARGUMENTS') ? prose : body;
  if (!FIRST_POSITION.test(searched)) return null;
  return FROM_ZERO.test(searched) ? 0 : 1;
}
