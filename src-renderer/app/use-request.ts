import { useEffect, useEffectEvent, useState } from 'react';
import type { CommandName, Request, Response, Result } from '../../src-shared/ipc';
import type { Problem } from '../../src-shared/problem';
import { call } from './bridge';

export interface Answer<Value> {
  /** The value is undefined until the first answer. An old value stays while a new one is fetched. */
  value: Value | undefined;
  problem: Problem | undefined;
  reload: () => void;
}

/** Asks the main process, and asks again whenever the request or `version` changes. A null request asks nothing. */
export function useRequest<Name extends CommandName>(
  name: Name,
  request: Request<Name> | null,
  version?: unknown,
): Answer<Response<Name>> {
  const [result, setResult] = useState<Result<Response<Name>>>();
  const [reloads, setReloads] = useState(0);
  const ask = useEffectEvent(() => request && call(name, request));
  const key = JSON.stringify([name, request, version, reloads]);

  useEffect(() => {
    let wanted = true;
    void ask()?.then((answer) => wanted && setResult(answer));
    return () => {
      wanted = false;
    };
  }, [key]);

  return {
    value: result?.ok ? result.value : undefined,
    problem: result?.ok === false ? result.problem : undefined,
    reload: () => setReloads((count) => count + 1),
  };
}
