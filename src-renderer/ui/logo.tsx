import type { ReactNode } from 'react';

/** The logo is one line that splits into three. */
export function Logo({ className }: { className: string }): ReactNode {
  return (
    <svg aria-hidden viewBox="0 0 24 24" className={`shrink-0 ${className}`}>
      <rect width="24" height="24" rx="6.5" className="fill-accent-fill" />
      <path
        d="M5.5 12h13M7.5 12c4.5 0 3-5 7.5-5h3.5M7.5 12c4.5 0 3 5 7.5 5h3.5"
        className="fill-none stroke-on-accent"
        strokeWidth="1.8"
        strokeLinecap="round"
      />
    </svg>
  );
}
