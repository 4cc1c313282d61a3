import { oneLine } from '../../src-shared/text';
import { DefinitionError } from '../agents/fault';
import { fold } from '../agents/parsing/field-names';
import { NOT_IN_FRONT_MATTER, splitFrontMatter } from '../agents/parsing/front-matter';
import { type Entry, readHeader } from '../agents/parsing/header';
import { nearMiss } from '../agents/parsing/near-miss';
import { flagOf, isBlank, textOf, textsOf } from '../agents/parsing/values';
import { encodingWarnings, normalize } from '../agents/text';
import { decodeText } from '../common/decode-text';

const MAX_DESCRIPTION = 1536;
const MAX_NAME = 128;
const FIELD = /^\s*(name|description|argument-hint|allowed-tools|disable-model-invocation|user-invocable):/i;
const INVOCATION_FIELDS = ['disablemodelinvocation', 'userinvocable'];
/** Matches the shell commands that Claude Code runs before the model sees the text. */
export const SHELL_LINE = /(^|\s)!`[^`\n]+`|^[ \t]*```!/m;

/** Fields that do something in Claude Code and nothing here. */
const IGNORED: Record<string, string> = {
  'allowed-tools': 'the mode decides what needs your approval',
  'disallowed-tools': 'the mode and the agent decide which tools there are',
  model: "the conversation's model is used",
  effort: 'the thinking level in Settings is used',
  hooks: 'Muster runs no hooks',
};

/** What a `SKILL.md` or a command's file says. */
export interface Definition {
  /** The name is null when the file does not name itself. */
  name: string | null;
  description: string;
  argumentHint: string;
  /** Names for the positional arguments, in order. */
  argumentNames: string[];
  forModel: boolean;
  forUser: boolean;
  /** This is set for `context: fork`, which asks for a subagent. */
  fork: { agent: string | null } | null;
  body: string;
  warnings: string[];
}

/** Throws a `DefinitionError` for a file that cannot be used. */
export function parseDefinition(bytes: Buffer, kind: 'skill' | 'command'): Definition {
  const text = normalize(decodeText(bytes));
  if (text.includes('\0') || text.startsWith('{\\rtf')) {
    throw new DefinitionError(null, 'The file is not plain text. Save it as Markdown in UTF-8.');
  }
  const { entries, body } = split(text);
  const fields = new Map(entries.map((entry) => [keyOf(entry), entry]));
  const field = (name: string): Entry | undefined => {
    const entry = fields.get(fold(name));
    return entry && !isBlank(entry.value) ? entry : undefined;
  };
  const described = [textOf(field('description')), textOf(field('when_to_use'))].filter(Boolean).join(' ');
  if (!body && !described) throw new DefinitionError(null, 'The file is empty. Write a prompt in it, or delete it.');

  const names = field('arguments');
  const forModel = kind === 'skill' && !flagOf(field('disable-model-invocation'));
  return {
    name: kind === 'skill' ? nameOf(field('name')) : null,
    description: oneLine(described || body.replace(/^[#\s]+/, '').replace(/\n.*/s, ''), MAX_DESCRIPTION),
    argumentHint: oneLine(hintOf(field('argument-hint')), 200),
    argumentNames: names ? argumentNamesOf(names) : [],
    forModel,
    forUser: !field('user-invocable') || flagOf(field('user-invocable')),
    fork: field('context')?.value === 'fork' ? { agent: textOf(field('agent')) } : null,
    body: body || described,
    warnings: [
      ...encodingWarnings(bytes),
      ...(body ? [] : ['There is no text below the front matter, so its description is used.']),
      ...(forModel && !described ? ['There is no description, so the model chooses it by its first line.'] : []),
      ...Object.entries(IGNORED).flatMap(([name, why]) =>
        field(name) && field(name)?.value !== 'inherit' ? [`The field "${name}" has no effect: ${why}.`] : [],
      ),
      ...(SHELL_LINE.test(body) ? ['Its !`commands` do not run by themselves. The model is asked to run them.'] : []),
    ],
  };
}

/** Corrects a typo in the two invocation fields, or the model could run what was meant only for the user. */
function keyOf({ key }: Entry): string {
  return nearMiss(fold(key), INVOCATION_FIELDS) ?? fold(key);
}

/** Most commands have no front matter, and many hold YAML examples, so only a file that opens with `---` is split. */
function split(text: string): { entries: Entry[]; body: string } {
  if (/^\s*---/.test(text)) {
    const front = splitFrontMatter(text);
    return { entries: readHeader({ ...front, header: quoteProse(front.header) }), body: front.body.trim() };
  }
  const lines = text.split('\n', 12);
  const first = lines.findIndex((line) => line.trim());
  const stray = lines.findIndex(
    (line, at) => FIELD.test(line) && (at === first || /^[-–—+]+$/.test(lines[at - 1]?.trim() ?? '')),
  );
  if (stray < 0) return { entries: [], body: text.trim() };
  throw new DefinitionError(stray + 1, NOT_IN_FRONT_MATTER);
}

/** Other products accept `argument-hint: [file] [level]` and a colon within a sentence, although YAML does not. */
function quoteProse(header: string): string {
  const quote = (_line: string, key: string, value: string): string => `${key}: ${JSON.stringify(value.trim())}`;
  return header
    .replaceAll(/^(argument[-_]?hint):[ \t]*([^\s"'|>].*)$(?!\n[ \t])/gim, quote)
    .replaceAll(/^(?!description:)([\w-]+): +([^\s"'|>[{#][^#\n]*: .*)$(?!\n[ \t])/gim, quote)
    .replaceAll(/^([\w-]+):(true|false)[ \t]*$/gim, '$1: $2');
}

function nameOf(entry: Entry | undefined): string | null {
  const name = textOf(entry);
  if (name && (name.length > MAX_NAME || /\p{Cc}/u.test(name))) {
    throw new DefinitionError(entry?.line ?? null, `Give it a name of 1 to ${MAX_NAME} printable characters.`);
  }
  return name;
}

function hintOf(entry: Entry | undefined): string {
  return [entry?.value]
    .flat()
    .filter((part) => typeof part === 'string')
    .join(' ');
}

/** Some collections describe each argument with a map that holds its name. */
function argumentNamesOf(entry: Entry): string[] {
  const items = [entry.value].flat().map((item: unknown): unknown => (item instanceof Map ? item.get('name') : item));
  return textsOf(entry, items).flatMap((names) => names.match(/[\w-]+/g) ?? []);
}
