import { Play } from 'lucide-react';
import type { ReactNode } from 'react';
import { awaitsReview, isActive, isGivenUp, type Run } from '../../src-shared/log/runs';
import { plural } from '../../src-shared/text';
import { here } from '../app/app-store';
import { Button } from '../ui/button';
import { tryRuns } from './dock-store';

/** Rival attempts do one task in different ways, so only the best of them is tried together with other work. */
function fitTogether(runs: readonly Run[]): Run[] {
  const waiting = runs
    .filter(awaitsReview)
    .toSorted((a, b) => (a.rank ?? Number.MAX_VALUE) - (b.rank ?? Number.MAX_VALUE));
  const byTask = Map.groupBy(waiting, ({ id, group }) => (group?.kind === 'attempts' ? group.id : id));
  return [...byTask.values()].flatMap(([best]) => best ?? []);
}

/** Offers a tryout of one run's work, or of all the waiting work among several runs. */
export function TryButton({ runs }: { runs: readonly Run[] }): ReactNode {
  const isSeveral = runs.length > 1;
  const tried = isSeveral
    ? fitTogether(runs)
    : runs.filter((run) => !isActive(run) && (awaitsReview(run) || isGivenUp(run)) && !!run.change?.files.length);
  if (tried.length < (isSeveral ? 2 : 1)) return null;
  const runIds = tried.map(({ id }) => id);
  return (
    <Button
      variant="quiet"
      icon={Play}
      title={`Open ${isSeveral ? `${plural(tried.length, 'change')}, merged,` : 'this change'} in a terminal or your editor. Nothing lands.`}
      onClick={() => tryRuns(here().conversationId, runIds)}
    >
      {isSeveral ? 'Try all' : 'Try it'}
    </Button>
  );
}
