import type { ReactNode } from 'react';

/** Lists what depends on something that is about to be renamed or removed. */
export function Uses({ heading, lines }: { heading: string; lines: string[] }): ReactNode {
  if (lines.length === 0) return null;
  return (
    <div className="flex min-h-0 flex-col">
      <p>{heading}</p>
      <ul
        tabIndex={0}
        aria-label={heading}
        className="mt-1 max-h-40 list-disc overflow-y-auto pl-5 text-xs wrap-anywhere"
      >
        {lines.map((line, index) => (
          <li key={index}>{line}</li>
        ))}
      </ul>
    </div>
  );
}
