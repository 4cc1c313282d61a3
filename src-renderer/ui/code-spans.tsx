import type { ReactNode } from 'react';

/** Plain text in which what stands between backticks is set as code. Nothing else in it is read as markup. */
export function CodeSpans({ text }: { text: string }): ReactNode {
  return text.split(/`([^`]+)`/).map((part, index) =>
    index % 2 ? (
      <code key={index} className="rounded bg-hover px-1 py-px text-[0.92em]">
        {part}
      </code>
    ) : (
      part
    ),
  );
}
