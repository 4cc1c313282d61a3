import { useState } from 'react';
import type { Result } from '../../src-shared/ipc';

/** Shows a choice until `saved` catches up, because the list of servers arrives a moment after the command returns. */
export function useWanted<Value>(
  saved: Value,
  save: (value: Value) => Promise<Result<unknown>>,
): [Value, (value: Value) => void] {
  const [wanted, setWanted] = useState<{ value: Value } | null>(null);
  if (wanted && JSON.stringify(wanted.value) === JSON.stringify(saved)) setWanted(null);

  async function change(value: Value): Promise<void> {
    setWanted({ value });
    if (!(await save(value)).ok) setWanted(null);
  }

  return [wanted ? wanted.value : saved, (value) => void change(value)];
}
