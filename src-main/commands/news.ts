import { isBusy } from '../../src-shared/conversations';
import { isUnlanded } from '../../src-shared/log/runs';
import { oneLine, plural } from '../../src-shared/text';
import type { Conversation } from '../orchestrator/conversation/conversation';

const LONGEST = 160;

/** Calls `tell` with a line of news whenever this process's work in the conversation comes to need the user. */
export function followNews(conversation: Conversation, tell: (line: string) => void): void {
  const { journal } = conversation;
  let answered = false;
  let isPlanLast = false;

  function settled(): void {
    if (!answered || isBusy(conversation.info())) return;
    answered = false;
    // The news of a plan was told when it was proposed.
    if (isPlanLast) return;
    const unlanded = journal.runsWhere(isUnlanded).length;
    const held = journal.runsWhere(({ landing }) => landing.state === 'verify_failed').length;
    if (held > 0) return tell(`Held by verify: the work of ${plural(held, 'subagent')}`);
    if (unlanded > 0) return tell(`Ready for review: the work of ${plural(unlanded, 'subagent')}`);
    const last = journal.eventsOf(null).findLast((event) => event.type === 'reply');
    const answer = oneLine(last?.reply.text ?? '', LONGEST);
    tell(answer ? `Finished: ${answer}` : 'Finished');
  }

  journal.listen((event) => {
    if (!conversation.held) return;
    if (event.type === 'approval_asked') tell(`Needs your approval: ${oneLine(event.approval.subject, LONGEST)}`);
    if (event.type === 'plan_proposed')
      tell(`A plan waits for you: ${oneLine(event.summary || (event.tasks[0]?.goal ?? ''), LONGEST)}`);
    if (event.type === 'plan_proposed' || (event.type === 'reply' && event.runId === null))
      isPlanLast = event.type === 'plan_proposed';
    if (event.type === 'run_ended' && event.state === 'aborted' && !conversation.main.busy) answered = false;
    if (event.type !== 'main_ended') return;
    answered = event.outcome === 'answered';
    if (event.outcome === 'failed') tell(`Failed: ${oneLine(event.problem?.message ?? 'no reply came', LONGEST)}`);
    // Subagents may still be at work, and their reports bring another answer.
    if (answered) void conversation.idle().then(settled);
  });
}
