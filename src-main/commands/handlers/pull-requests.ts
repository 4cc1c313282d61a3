import type { PullRequest } from '../../../src-shared/log/pull-requests';
import { ProblemError } from '../../../src-shared/problem';
import { requireWorktree } from '../../orchestrator/branches/fault';
import type { Conversation } from '../../orchestrator/conversation/conversation';
import type { Engine } from '../../orchestrator/engine';
import { describePullRequest } from '../../orchestrator/pull-requests/describe';
import { statusOf } from '../../orchestrator/pull-requests/feedback';
import { handOver } from '../../orchestrator/pull-requests/hand-over';
import { previewPush, publish, withGh } from '../../orchestrator/pull-requests/publish';
import { startTurn } from '../../strategies/turn';
import { type HandlersFor, holding } from '../handler';
import type { Host } from '../host';
import { Stoppable } from '../stoppable';

export function pullRequestHandlers(engine: Engine, host: Host): HandlersFor<'pullRequest'> {
  const of = ({ conversationId }: { conversationId: string }): Conversation => engine.conversation(conversationId);
  const stoppable = new Stoppable();
  return {
    async 'pullRequest.preview'(request) {
      await requireWorktree(of(request));
      return previewPush(of(request), of(request).info().title, request.remote);
    },
    'pullRequest.describe': (request) =>
      stoppable.run(of(request), (signal) => describePullRequest(of(request), engine.services.models, request, signal)),
    'pullRequest.push': ({ conversationId, ...request }) => {
      const conversation = of({ conversationId });
      return stoppable.run(conversation, (signal) =>
        publish(conversation, request, (url) => host.openLink(url), signal),
      );
    },
    'pullRequest.cancel': ({ conversationId }) => stoppable.stop(conversationId),
    // The project is asked from, because a branch's worktree is gone once its conversation is archived.
    'pullRequest.status': (request) =>
      withGh(of(request).project.path, undefined, (gh) => statusOf(gh, latest(of(request)).url)),
    'pullRequest.hand': holding(engine)(async (conversation, { feedbackId }, signal) => {
      const message = await withGh(conversation.project.path, signal, (gh) =>
        handOver(gh, latest(conversation), feedbackId),
      );
      signal.throwIfAborted();
      await startTurn(conversation, { ...message, strategy: 'chat' });
      conversation.journal.append({ type: 'feedback_handed', feedbackId });
    }),
  };
}

function latest({ journal }: Conversation): PullRequest {
  const pullRequest = journal.all('pull_request_opened').at(-1)?.pullRequest;
  if (!pullRequest?.number) throw new ProblemError('This conversation has opened no pull request through `gh`.');
  return pullRequest;
}
