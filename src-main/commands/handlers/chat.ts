import type { HandlersFor } from '../../app/ipc';
import type { Engine } from '../../orchestrator/engine';

export function chatHandlers(engine: Engine): HandlersFor<'chat'> {
  return {
    'chat.model': ({ conversationId }) =>
      engine.services.models.describe(engine.conversation(conversationId).main.model()),
  };
}
