import pLimit, { type LimitFunction } from 'p-limit';
import { runName } from '../../../src-shared/log/run-names';
import { isActive } from '../../../src-shared/log/runs';
import { archive, branchLosses, restore } from '../../orchestrator/branches/archive';
import { bring, previewBring, takeBack } from '../../orchestrator/branches/bring';
import { faultOf } from '../../orchestrator/branches/fault';
import { readCheckout, startBranch } from '../../orchestrator/branches/start';
import type { Conversation } from '../../orchestrator/conversation/conversation';
import type { Engine } from '../../orchestrator/engine';
import { hasLeftWork, isWaiting } from '../../orchestrator/runs/work/kept-work';
import { type HandlersFor, holding } from '../handler';

export function branchHandlers(engine: Engine): HandlersFor<'branch'> {
  const { services } = engine;
  const { worktrees } = services;
  const queues = new WeakMap<Conversation, LimitFunction>();
  /** Each of these commands counts on the worktree as the one before it has left it. */
  const inTurn = <Value>(conversation: Conversation, act: () => Promise<Value>): Promise<Value> => {
    const queue = queues.get(conversation) ?? pLimit(1);
    queues.set(conversation, queue);
    return queue(act);
  };
  const command: ReturnType<typeof holding> = (act) =>
    holding(engine)((conversation, request, signal) =>
      inTurn(conversation, async () => act(conversation, request, signal)),
    );

  return {
    async 'branch.offer'({ conversationId }) {
      const { current, taken, uncommitted } = await readCheckout(engine.conversation(conversationId));
      return { current, taken, uncommitted };
    },
    'branch.start': command((conversation, request, signal) => startBranch(services, conversation, request, signal)),
    'branch.fault': ({ conversationId }) => faultOf(engine.conversation(conversationId)),
    async 'branch.losses'({ conversationId }) {
      const conversation = engine.conversation(conversationId);
      const { journal } = conversation;
      const runs = journal.runsWhere((run) => isWaiting(journal, run) || isActive(run) || hasLeftWork(journal, run.id));
      return { worktree: await branchLosses(conversation), unlanded: runs.map((run) => runName(run, 60)) };
    },
    'branch.previewBring': command((conversation, _request, signal) => previewBring(worktrees, conversation, signal)),
    'branch.bring': command((conversation, request, signal) => bring(worktrees, conversation, request, signal)),
    'branch.takeBack': command((conversation, _request, signal) => takeBack(worktrees, conversation, signal)),
    async 'branch.archive'({ conversationId, accepted }) {
      const conversation = await engine.ended(conversationId);
      await conversation.command((signal) =>
        inTurn(conversation, () => archive(services, conversation, accepted, signal)),
      );
    },
    'branch.restore': command((conversation, _request, signal) => restore(services, conversation, signal)),
  };
}
