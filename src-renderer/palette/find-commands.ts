import { holdsEveryWord } from '../../src-shared/text';

export interface PaletteCommand {
  id: string;
  group: string;
  label: string;
  hint?: string;
  /** Further words that find the command. They are not shown. */
  keywords?: string;
  run: () => unknown;
}

const MOST_IN_GROUP = 25;

/** Returns the commands that match every word, by group. A label that begins with the query puts its group first. */
export function findCommands(commands: readonly PaletteCommand[], query: string): [string, PaletteCommand[]][] {
  const sought = query.trim().toLowerCase();
  const holds = (text: string): boolean => holdsEveryWord(text, query);
  const rank = ({ label, group }: PaletteCommand): number =>
    [label.toLowerCase().startsWith(sought), holds(label), holds(`${group} ${label}`), true].indexOf(true);
  const found = commands
    .filter(({ group, label, keywords = '' }) => holds(`${group} ${label} ${keywords}`))
    .toSorted((a, b) => rank(a) - rank(b));
  return [...Map.groupBy(found, ({ group }) => group)].map(([group, all]) => [group, all.slice(0, MOST_IN_GROUP)]);
}
