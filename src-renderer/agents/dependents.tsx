import type { ReactNode } from 'react';
import { useRequest } from '../app/use-request';
import { Notice } from '../ui/notice';

interface Props {
  project: string | null;
  path: string;
  /** Goes before the list. */
  lead?: string;
  className?: string;
}

/** What else changes when an agent is renamed or deleted. It shows nothing when nothing does. */
export function Dependents({ project, path, lead, className }: Props): ReactNode {
  const sentences = useRequest('agents.dependents', { project, path }).value ?? [];
  if (sentences.length === 0) return null;
  return (
    <div className={className}>
      <Notice tone="warn">{[...(lead ? [lead] : []), ...sentences].join('\n')}</Notice>
    </div>
  );
}
