import { ProblemError } from '../../../src-shared/problem';
import { requireWorktree } from '../../orchestrator/branches/fault';
import { draftMessage } from '../../orchestrator/commits/draft-message';
import { hasUnsettledCommit, settleCommit } from '../../orchestrator/commits/endings';
import { handOverText } from '../../orchestrator/commits/hand-over';
import { makeCommits } from '../../orchestrator/commits/make-commits';
import { diffOfCommit, previewCommits } from '../../orchestrator/commits/preview';
import type { Engine } from '../../orchestrator/engine';
import { STOPPED_BY_USER } from '../../orchestrator/runs/scheduler';
import { startTurn } from '../../strategies/turn';
import { type HandlersFor, holding } from '../handler';

export function commitHandlers(engine: Engine): HandlersFor<'commit'> {
  /** A conversation's drafts and its commit share one controller, since one Stop ends them all. */
  const stops = new Map<string, AbortController>();
  const committing = new Set<string>();
  const command = holding(engine);
  const stoppable: typeof command = (act) => (request) => {
    const own = stops.get(request.conversationId) ?? new AbortController();
    stops.set(request.conversationId, own);
    return command((conversation, _, signal) => act(conversation, request, AbortSignal.any([signal, own.signal])))(
      request,
    );
  };
  return {
    async 'commit.preview'({ conversationId, ...consent }) {
      const conversation = engine.conversation(conversationId);
      await requireWorktree(conversation);
      if (!committing.has(conversationId) && hasUnsettledCommit(conversation.journal))
        await conversation.command(() => settleCommit(conversation));
      return previewCommits(conversation, consent);
    },
    'commit.diff': (request) => diffOfCommit(engine.conversation(request.conversationId), request),
    'commit.draft': stoppable((conversation, request, signal) =>
      draftMessage(conversation, engine.services.models, request, signal),
    ),
    'commit.make': stoppable(async (conversation, request, signal) => {
      if (committing.has(request.conversationId))
        throw new ProblemError('A commit is under way. Wait for it, or stop it.');
      committing.add(request.conversationId);
      try {
        return await makeCommits(conversation, request, signal);
      } finally {
        committing.delete(request.conversationId);
      }
    }),
    'commit.stop'({ conversationId }) {
      stops.get(conversationId)?.abort(STOPPED_BY_USER);
      stops.delete(conversationId);
    },
    'commit.handOver': command(async (conversation) => {
      const { journal } = conversation;
      await startTurn(conversation, { text: handOverText(journal), strategy: 'chat' });
      journal.append({ type: 'commit_handed_over', turnId: journal.spending.turnId });
    }),
  };
}
