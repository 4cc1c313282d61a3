import { THIS_PLATFORM, type Platform } from '../../common/platform';
import type { FileOperations, PathRequest } from '../file-operations';
import { moved, readPart, replaceFile } from './disk';
import { type LocalFolder, type Resolved, resolveToRead, resolveToWrite } from './paths';
import { listFiles, searchFiles } from './search';

/** Returns the file operations for a folder on this machine. */
export function localFiles(
  folder: LocalFolder,
  git: FileOperations['git'],
  platform: Platform = THIS_PLATFORM,
): FileOperations {
  const resolve = ({ path, purpose, reach }: PathRequest): Promise<Resolved> => {
    const scope = { ...folder, ...reach, platform, ...(purpose === 'git' && { borrowed: [] }) };
    return purpose === 'write' ? resolveToWrite(scope, path) : resolveToRead(scope, path);
  };
  return {
    project: folder.project,
    resolve: async (request) => (await resolve(request)).path,
    async read(request) {
      const file = await resolve(request);
      return { path: file.path, content: await readPart(file, request.offset ?? 0, request.length) };
    },
    async write({ path, approved, bytes, reach }) {
      const file = await resolve({ path, purpose: 'write', reach });
      if (file.path !== approved) throw moved(approved);
      await replaceFile(file, bytes, platform);
    },
    list: (request, signal) => listFiles({ ...folder, ...request.reach, platform }, request, signal),
    search: (request, signal) => searchFiles({ ...folder, ...request.reach, platform }, request, signal),
    git,
  };
}
