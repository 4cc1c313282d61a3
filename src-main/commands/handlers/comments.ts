import { authorOf } from '../../orchestrator/comments/authors';
import {
  addComment,
  dismissFinding,
  editComment,
  notesOf,
  removeComment,
  requireQuote,
  takeFinding,
} from '../../orchestrator/comments/comments';
import { follow } from '../../orchestrator/comments/lines';
import { hasSeen, sinceLastLook } from '../../orchestrator/comments/looks';
import { startReview } from '../../orchestrator/comments/reviewer';
import { sendComments } from '../../orchestrator/comments/send';
import { ConversationBusy } from '../../orchestrator/conversation/conversation';
import type { Engine } from '../../orchestrator/engine';
import { type HandlersFor, holding, startingWork } from '../handler';

export function commentHandlers(engine: Engine): HandlersFor<'comments'> {
  const command = holding(engine);
  const work = startingWork(engine);
  return {
    'comments.list'({ conversationId }) {
      const { journal, project } = engine.conversation(conversationId);
      return notesOf(journal, project.folder());
    },
    async 'comments.author'({ conversationId, on }) {
      const { journal, project } = engine.conversation(conversationId);
      await requireQuote(project.folder(), on);
      return authorOf(journal, project.folder(), on);
    },
    async 'comments.follow'({ conversationId, moves }) {
      const folder = engine.conversation(conversationId).project.folder();
      const places = [];
      for (const { lines, to } of moves) places.push(await follow(folder, lines, to));
      return places;
    },
    async 'comments.look'({ conversationId, change, saw }) {
      const conversation = engine.conversation(conversationId);
      const { journal, project } = conversation;
      const since = await sinceLastLook(journal, project.folder(), change, saw);
      if (hasSeen(journal, change, saw)) return since;
      await conversation
        .command(() => journal.append({ type: 'change_seen', changeId: change.id, saw }))
        .catch((error: unknown) => {
          // The user can read a conversation in which another process is at work. The look is then not remembered.
          if (!(error instanceof ConversationBusy)) throw error;
        });
      return since;
    },
    'comments.add': command(({ journal, project }, request) => addComment(journal, project.folder(), request)),
    'comments.edit': command(({ journal }, request) => editComment(journal, request.commentId, request)),
    'comments.remove': command(({ journal }, { commentId }) => removeComment(journal, commentId)),
    'comments.send': work((conversation, _request, signal) => sendComments(conversation, signal)),
    'comments.review': work((conversation, { changes }, signal) => startReview(conversation, changes, signal)),
    'comments.dismiss': command(({ journal, project }, { findingId }) =>
      dismissFinding(journal, project.folder(), findingId),
    ),
    'comments.take': command(({ journal, project }, { findingId }) =>
      takeFinding(journal, project.folder(), findingId),
    ),
  };
}
