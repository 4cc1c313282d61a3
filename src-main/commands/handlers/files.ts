import { copyFile, writeFile } from 'node:fs/promises';
import { join, parse } from 'node:path';
import { app, type BrowserWindow, dialog, shell } from 'electron';
import { messageOf, ProblemError } from '../../../src-shared/problem';
import { listSome } from '../../../src-shared/text';
import type { HandlersFor } from '../../app/ipc';
import { printPdf } from '../../app/print-pdf';
import type { Engine } from '../../orchestrator/engine';
import { PathIndex } from '../files/path-index';
import { findFile, MissingFile, previewOf, type ProjectFile } from '../files/project-files';
import { reasonNotToOpen } from '../files/safe-to-open';

export function fileHandlers(engine: Engine, window: BrowserWindow): HandlersFor<'files'> {
  const index = new PathIndex();
  const projectOf = (request: { conversationId: string }): string =>
    engine.conversation(request.conversationId).info().project;

  /** Models often name a file without its folders. */
  async function findByEnd(project: string, path: string): Promise<ProjectFile> {
    try {
      return await findFile(project, path);
    } catch (error) {
      const [only, ...others] = error instanceof MissingFile ? await index.endingIn(project, path) : [];
      if (only === undefined) throw error;
      if (others.length) throw new ProblemError(`${path} could be any of ${listSome([only, ...others])}. Ask which.`);
      return findFile(project, only);
    }
  }

  return {
    'files.complete': (request) => index.complete(projectOf(request), request.query),
    'files.preview': async (request) => previewOf(await findByEnd(projectOf(request), request.path)),
    async 'files.open'(request) {
      const file = await findFile(projectOf(request), request.path);
      const reason = await reasonNotToOpen(file);
      if (reason) {
        shell.showItemInFolder(file.real);
        return `${file.path} was shown in its folder and not opened, because ${reason}.`;
      }
      const failure = await shell.openPath(file.real);
      if (failure) throw new ProblemError(`${file.path} could not be opened (${failure}). Use Reveal or Preview.`);
      return null;
    },
    'files.reveal': async (request) => shell.showItemInFolder((await findFile(projectOf(request), request.path)).real),
    async 'files.saveAs'(request) {
      const project = projectOf(request);
      const file = await findFile(project, request.path);
      const html =
        request.format === 'pdf' ? await (await import('../files/report-html')).reportHtml(project, file) : null;
      const { name, base } = parse(file.real);
      const { canceled, filePath } = await dialog.showSaveDialog(window, {
        defaultPath: join(app.getPath('downloads'), html === null ? base : `${name}.pdf`),
        filters: html === null ? [] : [{ name: 'PDF', extensions: ['pdf'] }],
        properties: ['createDirectory', 'showOverwriteConfirmation'],
      });
      if (canceled) return null;
      // The dialog may have been open for long, while agents went on changing the project.
      const { real } = await findFile(project, file.path);
      const saving = html === null ? copyFile(real, filePath) : writeFile(filePath, await printPdf(html));
      await saving.catch((error: unknown) => {
        throw new ProblemError(`${filePath} could not be saved (${messageOf(error)}). Choose another place.`);
      });
      return filePath;
    },
  };
}
