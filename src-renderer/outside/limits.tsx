import { ShieldAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Outside } from '../../src-shared/log/outside';
import { plural } from '../../src-shared/text';
import { CodeSpans } from '../ui/code-spans';

export function limitsHeading({ name }: Outside): string {
  return `What is weaker with ${name}`;
}

/** A small mark that says how many of Muster's promises are weaker with this agent. */
export function LimitsMark({ outside }: { outside: Outside }): ReactNode {
  const { limits } = outside;
  if (limits.length === 0) return null;
  return (
    <span
      role="img"
      aria-label={plural(limits.length, 'weaker promise')}
      title={[`${limitsHeading(outside)}:`, ...limits].join('\n')}
      className="inline-flex shrink-0 items-center gap-0.5 text-xs"
    >
      <ShieldAlert className="size-3 text-warn" />
      {limits.length}
    </span>
  );
}

export function LimitList({ outside }: { outside: Outside }): ReactNode {
  return (
    <ul aria-label={limitsHeading(outside)} className="flex flex-col gap-1 text-xs">
      {outside.limits.map((limit) => (
        <li key={limit} className="flex items-start gap-1.5">
          <ShieldAlert className="mt-0.5 size-3 text-warn" />
          <span className="min-w-0 wrap-anywhere">
            <CodeSpans text={limit} />
          </span>
        </li>
      ))}
    </ul>
  );
}
