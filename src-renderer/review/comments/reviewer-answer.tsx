import type { ReactNode } from 'react';
import type { Severity } from '../../../src-shared/comments';
import { CodeSpans } from '../../ui/code-spans';
import { SeverityMark } from './severity-mark';

interface Answer {
  findings: { path?: string | null; line?: number | null; severity: Severity; text: string }[];
  notReviewed?: string | null;
}

/** Lists what a reviewer found, on its card. */
export function ReviewerAnswer({ summary }: { summary: string }): ReactNode {
  // A run with an output schema completes only with a summary that satisfies it.
  const { findings, notReviewed } = JSON.parse(summary) as Answer;
  return (
    <div className="flex flex-col gap-2 wrap-anywhere whitespace-pre-wrap">
      {findings.length === 0 && <p>It found nothing.</p>}
      {findings.map(({ path, line, severity, text }, index) => (
        <div key={index}>
          <p className="flex items-start gap-1.5 text-xs text-muted">
            <SeverityMark severity={severity} />
            {path && (line ? `${path}:${line}` : path)}
          </p>
          <CodeSpans text={text} />
        </div>
      ))}
      {notReviewed && <p className="text-muted">Not reviewed: {notReviewed}</p>}
    </div>
  );
}
