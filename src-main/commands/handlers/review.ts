import type { ReviewReader } from '../../../src-shared/review';
import type { Engine } from '../../orchestrator/engine';
import type { HandlersFor } from '../handler';

export function reviewHandlers(engine: Engine): HandlersFor<'review'> {
  const readerOf = (conversationId: string): ReviewReader =>
    engine.conversation(conversationId).project.folder().review;
  return {
    'review.files': ({ conversationId, work }) => readerOf(conversationId).files(work),
    'review.bodies': ({ conversationId, pairs, whole = false }) => readerOf(conversationId).bodies(pairs, whole),
    'review.text': ({ conversationId, id }) => readerOf(conversationId).text(id),
    'review.image': ({ conversationId, id }) => readerOf(conversationId).image(id),
  };
}
