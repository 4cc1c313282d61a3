import { CircleAlert, Info, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Severity } from '../../../src-shared/comments';

const SEVERITY_LOOKS = {
  high: { word: 'High', icon: CircleAlert, color: 'text-bad' },
  medium: { word: 'Medium', icon: TriangleAlert, color: 'text-warn' },
  low: { word: 'Low', icon: Info, color: 'text-muted' },
};

export function SeverityMark({ severity }: { severity: Severity }): ReactNode {
  const { word, icon: Icon, color } = SEVERITY_LOOKS[severity];
  return (
    <span className={`flex shrink-0 items-center gap-1.5 font-medium ${color}`}>
      <Icon />
      {word}
    </span>
  );
}
