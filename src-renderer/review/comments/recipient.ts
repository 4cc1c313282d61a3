import { runNameAmong } from '../../../src-shared/log/run-names';
import { useTranscript } from '../../conversation/conversation-store';

/** Returns the name of the run that comments go to, or of the main agent for null. */
export function useRecipientName(to: string | null): string {
  return useTranscript(({ runs }) => {
    const run = to === null ? undefined : runs.get(to);
    return run ? runNameAmong(run, runs.values(), 80) : 'Main agent';
  });
}
