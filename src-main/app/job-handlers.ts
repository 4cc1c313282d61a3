import type { Engine } from '../orchestrator/engine';
import type { HandlersFor } from './ipc';

export function jobHandlers(engine: Engine): HandlersFor<'job'> {
  return {
    'job.list': () => engine.jobs(),
    'job.stop': ({ conversationId, jobId }) => engine.conversation(conversationId).main.background.stop(jobId),
  };
}
