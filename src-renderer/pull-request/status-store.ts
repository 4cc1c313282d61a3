import { create } from 'zustand';
import type { PullRequestStatus } from '../../src-shared/commands/pull-requests';
import type { Problem } from '../../src-shared/problem';
import { call } from '../app/bridge';

interface Known {
  /** The last answer of the forge's, which stays on screen when a later question fails. */
  status?: PullRequestStatus;
  problem?: Problem;
}

/** Holds what is known of each pull request, by its address. */
export const useStatuses = create<Record<string, Known | undefined>>(() => ({}));

const asking = new Map<string, Promise<unknown>>();

export async function refreshStatus(conversationId: string, url: string): Promise<void> {
  const question = call('pullRequest.status', { conversationId });
  asking.set(url, question);
  const result = await question;
  if (asking.get(url) !== question) return;
  useStatuses.setState((all) => ({
    [url]: result.ok ? { status: result.value } : { status: all[url]?.status, problem: result.problem },
  }));
}
