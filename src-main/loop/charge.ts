import { tokensOf, type Usage } from '../../src-shared/log/messages';
import type { Transcript } from './run';

/** Logs what a model call cost when nothing of its reply is kept, so that budgets count it. */
export function chargeUnused(transcript: Transcript, usage: Usage): void {
  if (tokensOf(usage) > 0) transcript.append({ type: 'charged', runId: transcript.runId, usage });
}
