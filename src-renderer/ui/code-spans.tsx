import type { ReactNode } from 'react';

/** Shows plain text, with the parts between backticks set as code. Nothing else in the text is read as markup. */
export function CodeSpans({ text }: { text: string }): ReactNode {
  return text.split(/`([^`]+)`/).map((part, index) =>
    index % 2 ? (
      <code key={index} className="inline-block rounded bg-hover px-1 text-[0.92em] leading-snug">
        {part}
      </code>
    ) : (
      part
    ),
  );
}
