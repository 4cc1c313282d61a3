import { useEffect, useState } from 'react';
import type { Push } from '../../src-shared/ipc';
import { subscribe } from './bridge';

/** Counts the pushes of one type. Pass the count to `useRequest` as its `version` to ask again after each push. */
export function usePushes(type: Push['type']): number {
  const [count, setCount] = useState(0);
  useEffect(() => subscribe((push) => push.type === type && setCount((old) => old + 1)), [type]);
  return count;
}
