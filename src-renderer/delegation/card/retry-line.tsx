import { RefreshCw } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Run } from '../../../src-shared/log/runs';
import { useNow } from '../../ui/use-now';

export function RetryLine({ retry }: { retry: NonNullable<Run['retry']> }): ReactNode {
  const seconds = Math.round((retry.until - useNow(true)) / 1000);
  return (
    <p className="flex gap-1.5 py-1 wrap-anywhere text-warn">
      <RefreshCw className="mt-0.75" />
      Retrying{seconds > 0 && ` in ${seconds} s`} (attempt {retry.attempt}): {retry.reason}
    </p>
  );
}
