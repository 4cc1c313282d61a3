import { Download, ExternalLink, FileDown, FolderOpen, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { isMarkdown } from '../../src-shared/file-kinds';
import type { Result } from '../../src-shared/ipc';
import { here } from '../app/app-store';
import { call } from '../app/bridge';
import { Button, IconButton } from '../ui/button';
import { Notice } from '../ui/notice';

export interface Outcome {
  tone: 'info' | 'warn' | 'bad';
  text: string;
}

interface Props {
  path: string;
  /** Whether to show icons without words, as in a row of a list. */
  compact?: boolean;
  onOutcome: (outcome: Outcome | null) => void;
}

export function FileActions({ path, compact = false, onOutcome }: Props): ReactNode {
  const file = { ...here(), path };

  function action<Value>(
    icon: LucideIcon,
    name: string,
    ask: () => Promise<Result<Value>>,
    toOutcome: (value: Value) => Outcome | null,
  ): ReactNode {
    const onClick = async (): Promise<void> => {
      const result = await ask();
      onOutcome(result.ok ? toOutcome(result.value) : { tone: 'bad', text: result.problem.message });
    };
    return compact ? (
      <IconButton icon={icon} label={name} onClick={onClick} />
    ) : (
      <Button icon={icon} onClick={onClick}>
        {name}
      </Button>
    );
  }

  const revealed = (why: string | null): Outcome | null => (why === null ? null : { tone: 'warn', text: why });
  const saved = (to: string | null): Outcome | null => (to === null ? null : { tone: 'info', text: `Saved as ${to}` });
  return (
    <>
      {isMarkdown(path) &&
        action(FileDown, 'Save as PDF', () => call('files.saveAs', { ...file, format: 'pdf' }), saved)}
      {action(Download, 'Save as', () => call('files.saveAs', { ...file, format: 'copy' }), saved)}
      {action(
        FolderOpen,
        'Reveal',
        () => call('files.reveal', file),
        () => null,
      )}
      {action(ExternalLink, 'Open', () => call('files.open', file), revealed)}
    </>
  );
}

export function OutcomeNotice({ outcome, onDismiss }: { outcome: Outcome | null; onDismiss: () => void }): ReactNode {
  return (
    <div aria-live="polite" className="*:mt-2">
      {outcome && (
        <Notice tone={outcome.tone} onDismiss={onDismiss}>
          {outcome.text}
        </Notice>
      )}
    </div>
  );
}
