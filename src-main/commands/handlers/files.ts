import { copyFile, writeFile } from 'node:fs/promises';
import { parse } from 'node:path';
import { messageOf, ProblemError } from '../../../src-shared/problem';
import { listSome } from '../../../src-shared/text';
import type { Engine } from '../../orchestrator/engine';
import { PathIndex } from '../files/path-index';
import { findFile, MissingFile, previewOf, type ProjectFile } from '../files/project-files';
import { reasonNotToOpen } from '../files/safe-to-open';
import type { HandlersFor } from '../handler';
import type { Host } from '../host';

export function fileHandlers(engine: Engine, host: Host): HandlersFor<'files'> {
  const index = new PathIndex();
  const projectOf = (request: { conversationId: string }): string =>
    engine.conversation(request.conversationId).project.dir;

  /** Finds a file by its path or by the end of its path, because models often name a file without its folders. */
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
        host.reveal(file.real);
        return `${file.path} was shown in its folder and not opened, because ${reason}.`;
      }
      await host.openFile(file.real).catch((error: unknown) => {
        throw new ProblemError(`${file.path} could not be opened (${messageOf(error)}). Use Reveal or Preview.`);
      });
      return null;
    },
    'files.reveal': async (request) => host.reveal((await findFile(projectOf(request), request.path)).real),
    async 'files.saveAs'(request) {
      const project = projectOf(request);
      const file = await findFile(project, request.path);
      const html =
        request.format === 'pdf' ? await (await import('../files/report-html')).reportHtml(project, file) : null;
      const { name, base } = parse(file.real);
      const filePath = await host.chooseSavePath({
        name: html === null ? base : `${name}.pdf`,
        kind: html === null ? null : { name: 'PDF', extension: 'pdf' },
        inDownloads: true,
      });
      if (filePath === null) return null;
      // The dialog may have been open for long, while agents went on changing the project.
      const { real } = await findFile(project, file.path);
      const saving = html === null ? copyFile(real, filePath) : writeFile(filePath, await host.printPdf(html));
      await saving.catch((error: unknown) => {
        throw new ProblemError(`${filePath} could not be saved (${messageOf(error)}). Choose another place.`);
      });
      return filePath;
    },
  };
}
