import type { ReactNode } from 'react';

/** Shows the text that an edit removes and the text that it adds. */
export function ChangePreview({ before, after }: { before: string; after: string }): ReactNode {
  const marked = (text: string, mark: string): string => text.replace(/\n$/, '').replaceAll(/^/gm, `${mark} `);
  return (
    <div
      role="group"
      aria-label="The change"
      tabIndex={0}
      className="max-h-[min(14rem,24vh)] overflow-auto rounded-lg border font-mono text-xs leading-normal wrap-anywhere whitespace-pre-wrap *:px-3 *:py-1.5"
    >
      {before && <div className="bg-bad-wash">{marked(before, '−')}</div>}
      {(after || !before) && <div className="bg-good-wash">{marked(after, '+')}</div>}
    </div>
  );
}
