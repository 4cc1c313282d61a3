import { Laptop, Server } from 'lucide-react';
import type { ReactNode } from 'react';
import { machineTitle, whereRunWorked } from '../../../src-shared/log/machine-words';
import type { Run } from '../../../src-shared/log/runs';
import { useTranscript } from '../../conversation/conversation-store';

/** Names the machine of a run's latest work. A run that is queued again may be placed elsewhere, so it has none. */
export function MachineMark({ run }: { run: Run }): ReactNode {
  const usesMachines = useTranscript((transcript) => transcript.usesMachines);
  if (!usesMachines || run.spans.length === 0 || run.state === 'queued') return null;
  const Icon = run.machine === undefined ? Laptop : Server;
  return (
    <span title={`On ${whereRunWorked(run)}`} className="relative flex min-w-0 items-center gap-1">
      <Icon className="size-3" />
      <span className="sr-only">on </span>
      <span className="truncate">{machineTitle(run.machine)}</span>
    </span>
  );
}
