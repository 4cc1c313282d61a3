import { open, realpath, stat } from 'node:fs/promises';
import { relative, resolve, sep } from 'node:path';
import { buffer } from 'node:stream/consumers';
import type { FilePreview } from '../../../src-shared/commands/files';
import { imageType, isPdf, isText } from '../../../src-shared/file-kinds';
import { ProblemError } from '../../../src-shared/problem';
import { decodeStart, decodeText } from '../../common/decode-text';
import { plainPath } from '../../common/path-names';
import { THIS_PLATFORM } from '../../common/platform';
import { contains } from '../../common/within';
import { requireFolder } from '../../orchestrator/projects/require-folder';

const MAX_TEXT_BYTES = 2 * 2 ** 20;
const MAX_IMAGE_BYTES = 20 * 2 ** 20;

export interface ProjectFile {
  /** The path is relative to the project, with forward slashes and no links. */
  path: string;
  real: string;
  size: number;
  mode: number;
}

export class MissingFile extends ProblemError {}

/** Finds a plain file whose real path is in the project, or throws. Paths come from models, so none is trusted. */
export async function findFile(project: string, path: string): Promise<ProjectFile> {
  const dir = requireFolder(project);
  const named = resolve(dir, plainPath(path, THIS_PLATFORM));
  const outside = new ProblemError(`${path} leads outside this project, so Muster leaves it alone.`);
  // On Windows, merely looking at a path on another server signs in to that server.
  if (named.startsWith('\\\\') && !contains(dir, named)) throw outside;
  const real = await realpath(named).catch(() => null);
  if (!contains(dir, real ?? named)) throw outside;
  if (real === null) {
    throw new MissingFile(`${path} is not in the project. It may have been removed, or be work that has not landed.`);
  }
  const stats = await stat(real);
  if (!stats.isFile()) throw new ProblemError(`${path} is not a plain file, so it cannot be shown or opened.`);
  return { path: relative(dir, real).split(sep).join('/'), real, size: stats.size, mode: stats.mode };
}

export async function readStart({ real }: ProjectFile, limit: number): Promise<Buffer> {
  await using handle = await open(real);
  return await buffer(handle.createReadStream({ end: limit - 1, autoClose: false }));
}

export async function previewOf(file: ProjectFile): Promise<FilePreview> {
  const { path, size } = file;
  const start = await readStart(file, MAX_TEXT_BYTES);
  // In an `img` element an SVG runs no script and fetches nothing.
  const mimeType = imageType(start) ?? (/\.svg$/i.test(path) ? 'image/svg+xml' : undefined);
  if (mimeType) {
    if (size > MAX_IMAGE_BYTES) return { path, size, kind: 'none', why: 'This image is too large to preview.' };
    return { path, size, kind: 'image', mimeType, data: (await readStart(file, MAX_IMAGE_BYTES)).toString('base64') };
  }
  const cut = size > MAX_TEXT_BYTES;
  if (isPdf(start) || !isText(start))
    return { path, size, kind: 'none', why: 'There is no preview for this kind of file.' };
  return { path, size, kind: 'text', text: cut ? decodeStart(start) : decodeText(start), cut };
}
