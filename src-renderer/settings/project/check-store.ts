import { create } from 'zustand';
import type { ProjectCheck } from '../../../src-shared/conversations';
import { here } from '../../app/app-store';
import { call } from '../../app/bridge';

export type CheckState = 'running' | 'stopped' | ProjectCheck;

/** Holds each conversation's project check outside the dialog, so that a long check goes on when Settings closes. */
export const useChecks = create<Record<string, CheckState | undefined>>(() => ({}));

export async function startCheck(): Promise<void> {
  const { conversationId } = here();
  useChecks.setState({ [conversationId]: 'running' });
  const result = await call('project.check', { conversationId });
  const state: CheckState = result.ok
    ? (result.value ?? 'stopped')
    : { ok: false, summary: result.problem.message, output: '', differences: [] };
  useChecks.setState({ [conversationId]: state });
}
