import { type ReactNode, useState } from 'react';
import { MessageRun } from '../delegation/card/message-run';
import { useHasTyped } from '../ui/send-box';

interface Asking {
  isOpen: boolean;
  toggle(this: void): void;
  close(this: void): void;
  /** This is null while the box is closed. */
  box: ReactNode;
}

/** Holds the box in which the user sends a run's change back. Its text is shared by every place that shows the run. */
export function useAskForChanges(runId: string | undefined, onClosed?: () => void): Asking {
  const id = `changes:${runId}`;
  const hasTyped = useHasTyped(id);
  // The box takes the focus only when the user opens it, and not when it remounts with text that was typed earlier.
  const [state, setState] = useState<'closed' | 'restored' | 'opened'>(hasTyped ? 'restored' : 'closed');
  const isOpen = state !== 'closed';

  function close(): void {
    setState('closed');
    onClosed?.();
  }

  const box =
    isOpen && runId !== undefined ? (
      <MessageRun
        id={id}
        runId={runId}
        label="Send back"
        placeholder="What should it change?"
        autoFocus={state === 'opened'}
        onSent={close}
      />
    ) : null;
  return { isOpen, toggle: () => setState(isOpen ? 'closed' : 'opened'), close, box };
}
