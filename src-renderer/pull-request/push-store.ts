import { create } from 'zustand';
import type { PushRefusal } from '../../src-shared/commands/pull-requests';
import type { Request } from '../../src-shared/ipc';
import type { Problem } from '../../src-shared/problem';
import { call } from '../app/bridge';
import { closeScreens } from '../app/navigation';
import { closeOverlay, useOverlay } from '../app/overlay-store';
import { showProblem } from '../app/toast-store';
import { useWordings } from './pull-request-store';

interface Push {
  request: Request<'pullRequest.push'>;
  /** A push without this is under way. */
  failure?: PushRefusal | Problem;
}

/** Holds each conversation's push, because a hook can run for minutes and the dialog may be closed meanwhile. */
export const usePushes = create<Record<string, Push | undefined>>(() => ({}));

function isShown(conversationId: string): boolean {
  const { overlay } = useOverlay.getState();
  return overlay?.kind === 'pull-request' && overlay.conversationId === conversationId;
}

export async function push(request: Request<'pullRequest.push'>): Promise<void> {
  const { conversationId, head, open } = request;
  usePushes.setState({ [conversationId]: { request } });
  const result = await call('pullRequest.push', request);
  const failure = result.ok ? result.value : result.problem;
  usePushes.setState({ [conversationId]: failure ? { request, failure } : undefined });
  if (failure) {
    if (!isShown(conversationId)) showProblem({ message: `The push to ${head} failed. Choose Push to see why.` });
    return;
  }
  if (open) useWordings.setState({ [conversationId]: undefined });
  if (!isShown(conversationId)) return;
  closeOverlay();
  closeScreens();
}

/** Drops a failure that the user has seen. */
export function forgetFailure(conversationId: string): void {
  if (usePushes.getState()[conversationId]?.failure) usePushes.setState({ [conversationId]: undefined });
}
