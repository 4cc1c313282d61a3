import type { Bridge, CommandName, Push, Request, Response, Result } from '../../src-shared/ipc';
import { showProblem } from './toast-store';

declare global {
  interface Window {
    muster: Bridge;
  }
}

export function call<Name extends CommandName>(name: Name, request: Request<Name>): Promise<Result<Response<Name>>> {
  return window.muster.call(name, request);
}

const listeners = new Set<(push: Push) => void>();
window.muster.subscribe((json) => {
  const push = JSON.parse(json) as Push;
  for (const listener of listeners) listener(push);
});

/** Returns a function that ends the subscription. */
export function subscribe(listener: (push: Push) => void): () => void {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

/** Calls a command and shows its failure as a toast. Use it where the failure has no place of its own on screen. */
export async function act<Name extends CommandName>(
  name: Name,
  request: Request<Name>,
): Promise<Result<Response<Name>>> {
  const result = await call(name, request);
  if (!result.ok) showProblem(result.problem);
  return result;
}
