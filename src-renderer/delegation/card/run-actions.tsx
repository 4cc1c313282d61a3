import { ScrollText } from 'lucide-react';
import type { ReactNode } from 'react';
import { isActive, type Run } from '../../../src-shared/log/runs';
import { showTranscript } from '../../panel/panel-store';
import { Button } from '../../ui/button';
import { TerminalButton } from '../terminal/run-terminal';
import { MessageRun } from './message-run';

export function RunActions({ run }: { run: Run }): ReactNode {
  const [label, placeholder] = isActive(run) ? ['Steer', 'Tell it something…'] : ['Follow up', 'Give it more to do…'];
  return (
    <div className="flex flex-col gap-1.5">
      <MessageRun id={`card:${run.id}`} runId={run.id} label={label} placeholder={placeholder} />
      <div className="-mb-1 -ml-1.5 flex gap-1">
        {run.isolation && <TerminalButton run={run} />}
        <Button variant="quiet" icon={ScrollText} onClick={() => showTranscript(run.id)}>
          Open transcript
        </Button>
      </div>
    </div>
  );
}
