import { Square, SquareTerminal } from 'lucide-react';
import type { ReactNode } from 'react';
import type { BackgroundJob } from '../../src-shared/jobs';
import { oneLine } from '../../src-shared/text';
import { act } from '../app/bridge';
import { useIsDockOpen } from '../tryout/dock-store';
import { IconButton } from '../ui/button';
import { formatDuration } from '../ui/format';
import { useNow } from '../ui/use-now';
import { focusMessageBox } from './message-box';

function kindOf({ id, isTryout, leftRunning }: BackgroundJob): string {
  return isTryout ? 'Tryout' : leftRunning ? 'Left running by' : `Job ${id}`;
}

/** Lists the main agent's background jobs and the running tryouts, each with its own Stop button. */
export function RunningJobs({ jobs }: { jobs: readonly BackgroundJob[] }): ReactNode {
  const now = useNow(true);
  // The open dock shows the tryouts itself.
  const isDockOpen = useIsDockOpen(jobs[0]?.conversationId ?? '');
  const listed = jobs.filter(({ isTryout }) => !(isTryout && isDockOpen));
  if (listed.length === 0) return null;

  function stop({ conversationId, id }: BackgroundJob): Promise<unknown> {
    focusMessageBox();
    return act('job.stop', { conversationId, jobId: id });
  }

  return (
    <ul aria-label="Background jobs" className="max-h-25 shrink-0 divide-y overflow-y-auto rounded-xl border text-xs">
      {listed.map((job) => (
        <li key={job.id} className="flex h-8 items-center gap-2 pr-1.5 pl-3">
          <SquareTerminal className="text-accent" />
          <span className="shrink-0 font-medium">{kindOf(job)}</span>
          <code id={`job-${job.id}`} title={job.command} className="flex-1 truncate font-mono text-muted">
            {oneLine(job.command.replaceAll('\n', ' · '), 300)}
          </code>
          <span
            title={`Started ${new Date(job.startedAt).toLocaleString()}`}
            className="shrink-0 text-muted tabular-nums"
          >
            Running for {formatDuration(now - job.startedAt)}
          </span>
          <IconButton
            icon={Square}
            label={job.isTryout ? 'Stop tryout' : 'Stop job'}
            aria-describedby={`job-${job.id}`}
            className="[&>.lucide-square]:size-2.5 [&>.lucide-square]:fill-current"
            onClick={() => stop(job)}
          />
        </li>
      ))}
    </ul>
  );
}
