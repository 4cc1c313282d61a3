import { SquareTerminal } from 'lucide-react';
import { lazy, type ReactNode, Suspense, useMemo, useState } from 'react';
import { useShallow } from 'zustand/react/shallow';
import { runName } from '../../../src-shared/log/run-names';
import { isActive, type Run } from '../../../src-shared/log/runs';
import { useTranscript } from '../../conversation/conversation-store';
import { useLiveText } from '../../conversation/live-store';
import { Button } from '../../ui/button';
import { EmptyState } from '../../ui/empty-state';
import { Modal } from '../../ui/modal';
import { useThrottled } from '../../ui/use-throttled';
import { shownState } from '../card/run-facts';
import { StateIcon, StateWord } from '../card/run-state';
import { concernsTerminal, inert, terminalText } from './terminal-text';

const TerminalScreen = lazy(async () => ({ default: (await import('./terminal-screen')).TerminalScreen }));

/** Use this button only inside an open card, because the card is what asks for the run's live output. */
export function TerminalButton({ run }: { run: Run }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button variant="quiet" icon={SquareTerminal} onClick={() => setOpen(true)}>
        Open terminal
      </Button>
      {open && (
        <Modal title={`Terminal: ${runName(run)}`} onClose={() => setOpen(false)} className="h-170 w-240">
          <Commands run={run} />
          <div className="flex h-11 shrink-0 items-center gap-1.5 border-t px-5 text-xs">
            <StateIcon state={shownState(run)} />
            <StateWord state={shownState(run)} />
            <span className="ml-auto text-muted">Read-only. To direct it, write to it from its card.</span>
          </div>
        </Modal>
      )}
    </>
  );
}

function Commands({ run }: { run: Run }): ReactNode {
  const events = useTranscript(useShallow(({ events }) => events.filter((event) => concernsTerminal(event, run.id))));
  const { past, running } = useMemo(() => terminalText(events), [events]);
  const live = useLiveText(run.id, 'terminal');
  const text = useThrottled(running ? past + inert(live) : past, 50);
  if (!past) {
    return (
      <EmptyState icon={SquareTerminal} title={isActive(run) ? 'No commands yet' : 'It ran no commands'}>
        Each command shows here as it runs, with its output and its exit code.
      </EmptyState>
    );
  }
  return (
    <Suspense fallback={<div className="flex-1 bg-sunken" />}>
      <TerminalScreen text={text} />
    </Suspense>
  );
}
