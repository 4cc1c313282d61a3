import { SquareTerminal } from 'lucide-react';
import type { ReactNode } from 'react';
import { describeShortcut } from '../app/shortcuts';
import { IconButton } from '../ui/button';
import { toggleDock, useIsDockOpen, useTerminals } from './dock-store';

export function TerminalButton({ conversationId }: { conversationId: string }): ReactNode {
  const isOpen = useIsDockOpen(conversationId);
  const { tryouts } = useTerminals();
  const isRunning = tryouts.some((tryout) => tryout.isRunning);
  return (
    <span className="relative flex">
      <IconButton
        icon={SquareTerminal}
        label="Terminal"
        title={`Terminal (${describeShortcut('terminal')})`}
        aria-pressed={isOpen}
        onClick={toggleDock}
      />
      {isRunning && (
        <span aria-hidden className="pointer-events-none absolute top-1 right-1 size-1.5 rounded-full bg-accent" />
      )}
    </span>
  );
}
