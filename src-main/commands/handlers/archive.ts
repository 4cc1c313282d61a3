import { writeFile } from 'node:fs/promises';
import { type BrowserWindow, dialog } from 'electron';
import { messageOf, ProblemError } from '../../../src-shared/problem';
import type { HandlersFor } from '../../app/ipc';
import { exportJson, exportMarkdown } from '../../orchestrator/conversation/export';
import type { Engine } from '../../orchestrator/engine';
import { lossesOf } from '../../orchestrator/projects/disk';

const FORMATS = {
  markdown: { name: 'Markdown', extension: 'md', render: exportMarkdown },
  json: { name: 'JSON', extension: 'json', render: exportJson },
};

export function archiveHandlers(engine: Engine, window: BrowserWindow): HandlersFor<'archive'> {
  const { log } = engine.services;
  return {
    'archive.search': ({ query }) => log.search(query),
    async 'archive.export'({ conversationId, format }) {
      const conversation = engine.conversation(conversationId);
      const { name, extension, render } = FORMATS[format];
      const stem =
        conversation
          .info()
          .title.match(/[\p{L}\p{N}]+/gu)
          ?.join('-') ?? 'conversation';
      const { canceled, filePath } = await dialog.showSaveDialog(window, {
        defaultPath: `${stem.slice(0, 60)}.${extension}`,
        filters: [{ name, extensions: [extension] }],
      });
      if (canceled) return null;
      await writeFile(filePath, render(conversation)).catch((error: unknown) => {
        throw new ProblemError(`The export could not be saved (${messageOf(error)}). Choose another folder.`);
      });
      return filePath;
    },
    'archive.losses': ({ conversationId }) => lossesOf(engine.conversation(conversationId)),
    'archive.delete': ({ conversationId }) => engine.delete(conversationId),
    'archive.attachment'({ conversationId, attachmentId }) {
      const output = log.output(conversationId, attachmentId);
      if (!output) throw new ProblemError('That attachment is not in the log.');
      return output.text;
    },
  };
}
