import type { Attachment } from '../../../../src-shared/attachments';
import type { Task } from '../../../../src-shared/log/tasks';
import { MAX_ATTACHMENTS, MAX_IMAGE_BYTES } from '../../../../src-shared/message-limits';
import { ProblemError } from '../../../../src-shared/problem';
import { saveImage } from '../../../loop/attached';
import { imageOf, type NamedImage, requireImageSize } from '../../../tools/files/image';
import { readBytes } from '../../../tools/files/read-bytes';
import type { RunFolder } from '../../../tools/run-folder';
import { outputIdOf } from '../../../tools/saved-output';
import type { Journal } from '../../conversation/journal';

/** Returns the paths of the images for one run of a task. */
export function imagePathsOf({ images = [] }: Task, item: string | null): string[] {
  return item === null ? images : images.map((path) => path.replaceAll('{item}', () => item));
}

/**
 * Saves the images that tasks name, and returns them by path. They are read with the parent's own rights and kept in
 * the log, so that a run sees what its parent meant, whatever becomes of the file.
 */
export async function saveTaskImages(
  journal: Journal,
  parent: { id: string | null; folder(): Promise<RunFolder> },
  tasks: readonly Task[],
  signal: AbortSignal,
): Promise<Map<string, Attachment>> {
  const transcript = journal.transcript(parent.id);
  const saved = new Map<string, Attachment>();
  const attach = async (path: string): Promise<Attachment> => {
    const id = outputIdOf(path);
    if (id === null) return saveImage(transcript, await readImage(await parent.folder(), path));
    const known = journal.imageFor(parent.id, id);
    if (!known) throw new ProblemError(`${path} is not an image that you were shown.`);
    // A scratch copy's path would mean nothing to a run that works elsewhere.
    return { ...known, path: undefined };
  };
  try {
    for (const task of tasks) {
      if ((task.images?.length ?? 0) > MAX_ATTACHMENTS)
        throw new ProblemError(`a task takes at most ${MAX_ATTACHMENTS}.`);
      for (const path of (task.forEach?.length ? task.forEach : [null]).flatMap((item) => imagePathsOf(task, item))) {
        signal.throwIfAborted();
        if (!saved.has(path)) saved.set(path, await attach(path));
      }
    }
  } catch (error) {
    throw error instanceof ProblemError ? new ProblemError(`Nothing was started. In images, ${error.message}`) : error;
  }
  return saved;
}

async function readImage(folder: RunFolder, given: string): Promise<NamedImage> {
  const { path, size, bytes } = await readBytes(folder, given, MAX_IMAGE_BYTES);
  requireImageSize(path, size);
  return imageOf(path, bytes);
}
