import { lazy, type ReactNode, Suspense } from 'react';
import type { Answer } from '../app/use-request';

const Patch = lazy(async () => ({ default: (await import('./patch')).Patch }));

export const NO_BINARY_DIFF = 'A binary file has no diff to show.';

/** Shows the main process's answer to a request for one file's diff. */
export function FileDiff({ answer }: { answer: Answer<string> }): ReactNode {
  const { value, problem } = answer;
  const waiting = <Remark>{problem?.message ?? 'Loading the diff…'}</Remark>;
  if (value === undefined) return waiting;
  if (/^Binary files /m.test(value)) return <Remark>{NO_BINARY_DIFF}</Remark>;
  if (!/^@@ /m.test(value)) return <Remark>No line changed: the file is empty, or only its permissions differ.</Remark>;
  return (
    <Suspense fallback={waiting}>
      <Patch patch={value} />
    </Suspense>
  );
}

export function Remark({ children }: { children: string }): ReactNode {
  return <p className="px-3 pb-2 pl-8 text-xs text-muted">{children}</p>;
}
