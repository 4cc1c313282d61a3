import { ChevronRight } from 'lucide-react';
import { type ReactNode, useState } from 'react';

/** A virtual list unmounts the rows that scroll away, and their folds must come back as they were left. */
const remembered = new Map<string, boolean>();

/** Marks a fold as open. This takes effect when the fold is next mounted. */
export function openFold(id: string): void {
  remembered.set(id, true);
}

interface Props {
  id: string;
  summary: ReactNode;
  /** The children are rendered only while the fold is open. */
  children: ReactNode;
  startsOpen?: boolean;
  className?: string;
}

export function Fold({ id, summary, children, startsOpen = false, className = '' }: Props): ReactNode {
  const [open, setOpen] = useState(remembered.get(id) ?? startsOpen);
  return (
    <details
      open={open}
      onToggle={({ currentTarget }) => {
        remembered.set(id, currentTarget.open);
        setOpen(currentTarget.open);
      }}
    >
      <summary className={`flex min-h-7 items-center gap-1.5 text-sm text-muted hover:text-ink ${className}`}>
        <ChevronRight className={`transition-transform ${open ? 'rotate-90' : ''}`} />
        {summary}
      </summary>
      {open && children}
    </details>
  );
}
