import { writeFile } from 'node:fs/promises';
import { messageOf, ProblemError } from '../../../src-shared/problem';
import { exportJson, exportMarkdown } from '../../orchestrator/conversation/export';
import type { Engine } from '../../orchestrator/engine';
import { lossesOf } from '../../orchestrator/projects/disk';
import type { HandlersFor } from '../handler';
import type { Host } from '../host';

const FORMATS = {
  markdown: { name: 'Markdown', extension: 'md', render: exportMarkdown },
  json: { name: 'JSON', extension: 'json', render: exportJson },
};

export function archiveHandlers(engine: Engine, host: Host): HandlersFor<'archive'> {
  const { log } = engine.services;
  return {
    'archive.search': ({ query }) => log.search(query),
    async 'archive.export'({ conversationId, format }) {
      const conversation = engine.conversation(conversationId);
      const { render, ...kind } = FORMATS[format];
      const { title } = conversation.info();
      const stem = title.match(/[\p{L}\p{N}]+/gu)?.join('-') ?? 'conversation';
      const filePath = await host.chooseSavePath({ name: `${stem.slice(0, 60)}.${kind.extension}`, kind });
      if (filePath === null) return null;
      await writeFile(filePath, render(conversation.journal, conversation.info())).catch((error: unknown) => {
        throw new ProblemError(`The export could not be saved (${messageOf(error)}). Choose another folder.`);
      });
      return filePath;
    },
    async 'archive.losses'({ conversationId }) {
      const { journal, project, tryouts } = engine.conversation(conversationId);
      const edits = await tryouts.unlandedEdits();
      return { ...(await lossesOf(journal, project)), ...(edits.length > 0 && { tryoutEdits: edits }) };
    },
    'archive.delete': ({ conversationId, accepted }) => engine.delete(conversationId, accepted),
    'archive.attachment'({ conversationId, attachmentId }) {
      const output = log.output(conversationId, attachmentId);
      if (!output) throw new ProblemError('That attachment is not in the log.');
      return output.text;
    },
  };
}
