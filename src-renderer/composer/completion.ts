import { AtSign, File, Folder, type LucideIcon, Shrink, SquareSlash } from 'lucide-react';
import { bestMatches, candidate } from '../../src-shared/best-matches';
import type { SlashCommand } from '../../src-shared/skills';
import { STRATEGIES, STRATEGY_IDS } from './pickers/strategies';

/** The word being completed. `start` is the index of its mark, and `end` is the word's end, even beyond the caret. */
export interface Trigger {
  mark: '/' | '@';
  query: string;
  start: number;
  end: number;
  /** Whether the word begins the message. */
  leading: boolean;
}

export interface Suggestion {
  icon: LucideIcon;
  name: string;
  detail: string;
  /** The text that replaces the word. */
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

/** Suggests the commands whose name contains the query. An exact match comes first, then names that begin with it. */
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

/** Whether `/word` is complete as a message. A strategy needs a question, and a command with a hint needs arguments. */
export function isWholeCommand(commands: readonly SlashCommand[], word: string): boolean {
  return word === COMPACT.name || commands.some(({ name, argumentHint }) => name === word && !argumentHint);
}

/** Returns the hint for a command's arguments, for as long as nothing has been typed after the command. */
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
    // A folder is inserted with no space after it, so that the list goes on to suggest its contents.
    const insert = /[\s"]/.test(path) ? `@${JSON.stringify(path)} ` : `@${path}${folder ? '' : ' '}`;
    return { icon: folder ? Folder : File, name: path.slice(cut), detail: path.slice(0, cut), insert };
  });
}
