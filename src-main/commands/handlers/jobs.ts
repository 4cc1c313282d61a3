import type { HandlersFor } from '../../app/ipc';
import type { Engine } from '../../orchestrator/engine';

export function jobHandlers(engine: Engine): HandlersFor<'job'> {
  return {
    'job.list': () => engine.jobs(),
    'job.stop': ({ conversationId, jobId }) => engine.conversation(conversationId).main.background.stop(jobId),
  };
}
