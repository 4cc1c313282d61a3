import type { Engine } from '../../orchestrator/engine';
import { approvePlan, declinePlan } from '../../orchestrator/plans/decide';
import { editTask } from '../../orchestrator/plans/edit-task';
import { branchOf, previewPlan } from '../../orchestrator/plans/preview';
import { type HandlersFor, holding, startingWork } from '../handler';

export function planHandlers(engine: Engine): HandlersFor<'plan'> {
  const command = holding(engine);
  const work = startingWork(engine);
  return {
    async 'plan.preview'({ conversationId, planId }) {
      const conversation = engine.conversation(conversationId);
      const branch = await branchOf(conversation.project);
      return previewPlan(conversation, conversation.plans.require(planId), branch);
    },
    'plan.edit': command((conversation, { planId, index, edit }) => editTask(conversation, planId, index, edit)),
    'plan.approve': work((conversation, { planId }, signal) => approvePlan(conversation, planId, signal)),
    'plan.decline': command((conversation, { planId }) => declinePlan(conversation, planId)),
  };
}
