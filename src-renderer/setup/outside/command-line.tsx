import type { ReactNode } from 'react';
import { CopyButton } from '../../ui/copy-button';

/** Shows a command for the user's own terminal. `label` names the button that copies it. */
export function CommandLine({ command, label }: { command: string; label: string }): ReactNode {
  return (
    <div className="flex items-center gap-2 rounded-lg border bg-sunken pl-2.5">
      <code className="min-w-0 flex-1 py-1 text-xs wrap-anywhere">{command}</code>
      <CopyButton text={command} label={label} />
    </div>
  );
}
