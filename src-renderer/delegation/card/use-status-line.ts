import type { Run } from '../../../src-shared/log/runs';
import { useTranscript } from '../../conversation/conversation-store';
import { useSettings } from '../../settings/settings-store';
import { statusLine } from './run-facts';
import { describeWait } from './waits';

/** Returns how many subagents may work at once. */
export function useCap(): number {
  return useSettings(({ file }) => file?.settings.delegation.maxConcurrent ?? 0);
}

export function useWait(run: Run): string | null {
  const cap = useCap();
  return useTranscript(({ runs }) => describeWait(run, runs, cap));
}

/** Returns one line that says what the run is doing, what it waits for, or how it ended. */
export function useStatusLine(run: Run): string {
  return useWait(run) ?? statusLine(run);
}
