import type { Conversation } from '../../orchestrator/conversation/conversation';
import { undoTurn } from '../../orchestrator/conversation/undo-turn';
import type { Engine } from '../../orchestrator/engine';
import { type HandlersFor, holding } from '../handler';

export function landingHandlers(engine: Engine): HandlersFor<'landing' | 'turn' | 'undo'> {
  const of = ({ conversationId }: { conversationId: string }): Conversation => engine.conversation(conversationId);
  const command = holding(engine);
  return {
    'landing.land': command((conversation, { runIds, anyway, ignoresWarnings, side, together, unattended }, signal) => {
      // Work that goes back to its author can wake the main agent, which may then want to ask.
      if (unattended) conversation.unattended = true;
      return conversation.landings.land(runIds, { anyway, ignoresWarnings, side, together, signal });
    }),
    'landing.landSelected': command(async (conversation, request, signal) => {
      const { runId, selection, anyway, ignoresWarnings, side, unattended } = request;
      if (unattended) conversation.unattended = true;
      const latest = (): string | undefined => conversation.journal.run(runId).landed.at(-1)?.id;
      const before = latest();
      await conversation.landings.landSelected(runId, selection, { anyway, ignoresWarnings, side, signal });
      return { hasLanded: latest() !== before };
    }),
    'landing.discard': command(({ landings }, { runId }) => landings.callOffAndDiscard(runId)),
    'landing.undo': command(({ undo }, request, signal) => undo.apply(request, signal)),
    'landing.redo': command(({ undo }, request, signal) => undo.apply({ ...request, redo: true }, signal)),
    'turn.undo': (request) => undoTurn(of(request), request),
    'turn.redo': command(({ undo }, request, signal) => undo.apply({ ...request, redo: true }, signal)),
    'undo.preview': (request) => of(request).undo.preview(request),
    'undo.diff': (request) => of(request).undo.diff(request, request.path),
  };
}
