import type { ReactNode } from 'react';
import { awaitsReview, isUnjudged, type Run } from '../../src-shared/log/runs';
import { plural } from '../../src-shared/text';
import { showChanges } from '../panel/panel-store';
import { Button } from '../ui/button';
import { CodeSpans } from '../ui/code-spans';
import { Notice } from '../ui/notice';
import { CureButton } from './cure-button';

/** Says in the chat why verify is holding these runs' work, with one notice for each reason. */
export function HeldNotices({ runs }: { runs: readonly Run[] }): ReactNode {
  const held = runs.filter((run) => awaitsReview(run) && run.landing.state === 'verify_failed');
  const byReason = Map.groupBy(held, ({ landing }) => landing.verification?.reason ?? 'The verify command failed.');
  return [...byReason].map(([reason, alike]) => {
    const [first] = alike;
    if (!first) return null;
    const actions = (
      <>
        {isUnjudged(first.landing) && (
          <CureButton verification={first.landing.verification} runIds={alike.map(({ id }) => id)} />
        )}
        <Button onClick={() => showChanges(first.id)}>Review</Button>
      </>
    );
    return (
      <div key={reason} className="mt-2">
        <Notice tone="warn" actions={actions}>
          <span className="font-medium">
            {plural(alike.length, 'change')} {alike.length === 1 ? 'is' : 'are'} held.
          </span>{' '}
          <CodeSpans text={reason} />
        </Notice>
      </div>
    );
  });
}
