import type { ReactNode } from 'react';

type Facts = Record<string, string | false | null | undefined>;

/** Lists names and their values in two columns. A fact with no value is left out. */
export function FactList({ facts, className }: { facts: Facts; className: string }): ReactNode {
  return (
    <dl className={`grid grid-cols-[auto_1fr] gap-y-1 ${className}`}>
      {Object.entries(facts)
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <div key={name} className="contents">
            <dt className="text-muted">{name}</dt>
            <dd className="wrap-anywhere">{value}</dd>
          </div>
        ))}
    </dl>
  );
}
