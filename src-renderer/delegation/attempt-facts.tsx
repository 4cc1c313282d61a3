import type { ReactNode } from 'react';
import { attemptName } from '../../src-shared/log/run-names';
import type { Run } from '../../src-shared/log/runs';
import { useTranscript } from '../conversation/conversation-store';

/** Shows an attempt's number and its rank. A run that is not an attempt shows nothing. */
export function AttemptFacts({ run }: { run: Run }): ReactNode {
  const name = useTranscript(({ runs }) => attemptName(run, runs.values()));
  return name && <span className="shrink-0">{run.rank === null ? name : `${name}, rank ${run.rank}`}</span>;
}
