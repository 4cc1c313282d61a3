import type { ReactNode } from 'react';
import { useRequest } from '../app/use-request';
import { Notice } from '../ui/notice';

interface Props {
  project: string | null;
  path: string;
  /** A sentence to show before the list. */
  lead?: string;
  className?: string;
}

/** Lists what else changes when an agent is renamed or deleted. */
export function Dependents({ project, path, lead, className }: Props): ReactNode {
  const sentences = useRequest('agents.dependents', { project, path }).value ?? [];
  if (sentences.length === 0) return null;
  return (
    <div className={className}>
      <Notice tone="warn">{[...(lead ? [lead] : []), ...sentences].join('\n')}</Notice>
    </div>
  );
}
