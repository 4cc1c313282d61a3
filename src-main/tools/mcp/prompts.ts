import type { GetPromptResult, Prompt as ListedPrompt } from '@modelcontextprotocol/client';
import { ProblemError } from '../../../src-shared/problem';
import { oneLine } from '../../../src-shared/text';
import { type Content, contentOf } from './results';

/** A word ends at a space that is not in quotes. An apostrophe within a word does not open a quotation. */
const WORDS = /(?:([\w.-]+)=)?(?:"([^"]*)"|'([^']*)'|“([^”]*)”|(\S+))(?=\s|$)/g;

/** A server's prompt, offered to the user as a slash command. */
export interface PromptOffer {
  /** The prompt's name as the server spells it. */
  name: string;
  /** `mcp__NAME__PROMPT`, which the user types after a slash. */
  command: string;
  description: string;
  arguments: { name: string; description: string; required: boolean }[];
  /** A hint such as `<city> [state]`. */
  argumentHint: string;
}

export function promptsOf(server: string, listed: readonly ListedPrompt[]): PromptOffer[] {
  const taken = new Set<string>();
  return listed.map(({ name, title, description, arguments: wanted = [] }) => {
    let command = `mcp__${server}__${name.replaceAll(/[^\w-]+/g, '_')}`;
    while (taken.has(command)) command += '_';
    taken.add(command);
    return {
      name,
      command,
      description: oneLine(description || title || name, 300),
      arguments: wanted.map((each) => ({
        name: each.name,
        description: each.description ?? '',
        required: each.required === true,
      })),
      argumentHint: wanted.map((each) => (each.required ? `<${each.name}>` : `[${each.name}]`)).join(' '),
    };
  });
}

/**
 * Gives typed words to a prompt's arguments, by `name=value` or in order. The last argument takes all that is left, so
 * that a sentence needs no quotes. `rest` is what was typed for a prompt that has no argument left to take it.
 */
export function argumentsFor(prompt: PromptOffer, typed: string): { args: Record<string, string>; rest: string } {
  const names = prompt.arguments.map(({ name }) => name);
  const given = new Map<string, string>();
  const words: { value: string; written: string }[] = [];
  let end = 0;
  for (const match of typed.matchAll(WORDS)) {
    const [all, name, ...spellings] = match;
    const value = spellings.find((each) => each !== undefined) ?? '';
    if (name !== undefined && names.includes(name)) given.set(name, value);
    else words.push({ value: name === undefined ? value : all, written: typed.slice(end, match.index) + all });
    end = match.index + all.length;
  }
  const takeAll = (): string =>
    words
      .splice(0)
      .map(({ written }) => written)
      .join('')
      .trim();
  const open = names.filter((name) => !given.has(name));
  for (const name of open) {
    const value = name === open.at(-1) && words.length > 1 ? takeAll() : words.shift()?.value;
    if (value !== undefined) given.set(name, value);
  }
  const missing = prompt.arguments.filter(({ name, required }) => required && !given.has(name));
  if (missing.length > 0) {
    const named = missing.map(({ name, description }) =>
      description ? `${name} (${oneLine(description, 80)})` : name,
    );
    throw new ProblemError(`That command needs ${named.join(' and ')}. Type /${prompt.command} ${prompt.argumentHint}`);
  }
  return { args: Object.fromEntries(given), rest: takeAll() };
}

/** A prompt becomes one message of the user's, so the replies that it scripts are labelled. */
export function contentOfPrompt({ messages }: GetPromptResult): Content {
  const isDialogue = messages.some(({ role }) => role === 'assistant');
  return contentOf(
    messages.flatMap(({ role, content }) =>
      isDialogue ? [{ type: 'text' as const, text: role === 'user' ? 'User:' : 'Assistant:' }, content] : [content],
    ),
  );
}
