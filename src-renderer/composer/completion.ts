import { AtSign, File, Folder, type LucideIcon, Shrink, SquareSlash } from 'lucide-react';
import { bestMatches, candidate } from '../../src-shared/best-matches';
import type { SlashCommand } from '../../src-shared/skills';
import { STRATEGIES, STRATEGY_IDS } from './pickers/strategies';

/** The word being completed. `start` is at its mark, and `end` is past all of it, wherever the caret is. */
export interface Trigger {
  mark: '/' | '@';
  query: string;
  start: number;
  end: number;
  /** Whether it begins the message. */
  leading: boolean;
}

export interface Suggestion {
  icon: LucideIcon;
  name: string;
  detail: string;
  /** What takes the word's place. */
  insert: string;
}

const LONGEST_WORD = 500;
const MOST_COMMANDS = 100;
const COMPACT: SlashCommand = {
  name: 'compact',
  description: 'Summarise the conversation so far, to free its context.',
  argumentHint: '[what to keep]',
};

export function triggerAt(text: string, caret: number): Trigger | null {
  const from = Math.max(0, caret - LONGEST_WORD);
  const [, word] = /(?:^|[\s(])([/@][^\s"]*)$/.exec(text.slice(from, caret)) ?? [];
  if (!word) return null;
  const start = caret - word.length;
  const leading = text.search(/\S/) === start;
  const mark = word.startsWith('/') ? '/' : '@';
  if (mark === '/' && !leading) return null;
  const rest = /^[^\s,;)]*/.exec(text.slice(caret, caret + LONGEST_WORD))?.[0] ?? '';
  return { mark, query: word.slice(1), start, end: caret + rest.length, leading };
}

export function strategySuggestions(query: string): Suggestion[] {
  return STRATEGY_IDS.filter((id) => id !== 'chat' && id.startsWith(query.toLowerCase())).map((id) => ({
    icon: STRATEGIES[id].icon,
    name: `/${id}`,
    detail: STRATEGIES[id].help,
    insert: `/${id} `,
  }));
}

/** Names that begin with the query come first, and a whole name before all. */
export function commandSuggestions(commands: readonly SlashCommand[], query: string): Suggestion[] {
  const wanted = query.toLowerCase();
  const place = (name: string): number => (name.toLowerCase() === wanted ? -1 : name.toLowerCase().indexOf(wanted));
  return [COMPACT, ...commands.toSorted((a, b) => a.name.localeCompare(b.name))]
    .filter(({ name }) => name.toLowerCase().includes(wanted))
    .sort((a, b) => place(a.name) - place(b.name))
    .slice(0, MOST_COMMANDS)
    .map((command) => ({
      icon: command === COMPACT ? Shrink : SquareSlash,
      name: `/${command.name}`,
      detail: command.description,
      insert: `/${command.name} `,
    }));
}

/** A strategy needs a question, and a command with a hint wants its arguments. `/compact` needs none. */
export function isWholeCommand(commands: readonly SlashCommand[], word: string): boolean {
  return word === COMPACT.name || commands.some(({ name, argumentHint }) => name === word && !argumentHint);
}

/** What a command takes, for as long as nothing has been typed after it. */
export function usageOf(commands: readonly SlashCommand[], text: string): string | null {
  const command = [COMPACT, ...commands].find(({ name }) => text.trimStart() === `/${name} `);
  return command?.argumentHint ? `/${command.name} ${command.argumentHint}` : null;
}

export function agentSuggestions(
  agents: readonly { name: string; description: string }[],
  query: string,
): Suggestion[] {
  const wanted = query.toLowerCase();
  const place = (name: string): number => name.toLowerCase().indexOf(wanted);
  return agents
    .filter(({ name }) => place(name) >= 0)
    .toSorted((a, b) => place(a.name) - place(b.name) || a.name.localeCompare(b.name))
    .map(({ name, description }) => ({ icon: AtSign, name, detail: description, insert: `@${name} ` }));
}

/** `paths` may be the answer to an earlier query, so they are matched again. */
export function pathSuggestions(paths: readonly string[], query: string): Suggestion[] {
  return bestMatches(paths.map(candidate), query, paths.length).map((path) => {
    const folder = path.endsWith('/');
    const cut = path.lastIndexOf('/', path.length - 2) + 1;
    // With no space after it, a folder goes on to offer what it holds.
    const insert = /[\s"]/.test(path) ? `@${JSON.stringify(path)} ` : `@${path}${folder ? '' : ' '}`;
    return { icon: folder ? Folder : File, name: path.slice(cut), detail: path.slice(0, cut), insert };
  });
}
