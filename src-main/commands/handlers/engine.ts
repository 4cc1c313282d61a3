import type { Engine } from '../../orchestrator/engine';
import { STOPPED_BY_USER } from '../../orchestrator/runs/scheduler';
import type { HandlersFor } from '../handler';

export function engineHandlers(engine: Engine): HandlersFor<'engine' | 'job' | 'chat'> {
  return {
    'engine.recover': () => engine.recover(),
    'engine.stop': () => engine.stop(STOPPED_BY_USER),
    'job.list': () => engine.jobs(),
    'job.stop'({ conversationId, jobId }) {
      const { main, tryouts } = engine.conversation(conversationId);
      return tryouts.all().some(({ id }) => id === jobId)
        ? tryouts.terminals.get(jobId).stop()
        : main.background.stop(jobId);
    },
    'chat.model': ({ conversationId }) =>
      engine.services.models.describe(engine.conversation(conversationId).main.model()),
  };
}
