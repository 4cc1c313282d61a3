import { ownModelOf, runNameAmong } from '../../src-shared/log/run-names';
import type { Run } from '../../src-shared/log/runs';

/**
 * Returns labels for a narrow column, by run id. Tasks tend to begin alike ("Write tests for the…"), so the opening
 * words that a label shares with another are dropped. Attempts on different models go by their models.
 */
export function shortLabels(runs: Iterable<Run>): Map<string, string> {
  const all = [...runs];
  const sorted = all
    .map((run) => ({
      id: run.id,
      label: ownModelOf(run) ?? runNameAmong(run, all),
      attempt: run.group?.kind === 'attempts',
    }))
    .sort((a, b) => (a.label < b.label ? -1 : Number(a.label > b.label)))
    .map(({ label, ...rest }) => ({ ...rest, words: label.split(' ') }));
  return new Map(
    sorted.map(({ id, words, attempt }, index) => {
      const sharedWith = (other: number): number => words.findIndex((word, at) => word !== sorted[other]?.words[at]);
      const shared = Math.max(sharedWith(index - 1), sharedWith(index + 1));
      return [id, shared >= 2 && !attempt ? `…${words.slice(shared).join(' ')}` : words.join(' ')];
    }),
  );
}
