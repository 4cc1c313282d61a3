import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../../../src-shared/problem';
import { readSmallText } from '../../../agents/files';
import { foldersUpToRoot } from '../../../agents/finding/project-folders';
import type { Json } from '../../../storage/json-file';
import { entriesIn, parseObject } from './pasted';

const FILES = ['.mcp.json', join('.vscode', 'mcp.json'), join('.cursor', 'mcp.json')];

/** `folder` is the folder that the file's servers belong to. */
export type ProjectFile = { path: string; folder: string } & ({ entries: Json } | { fault: string });

/** Reads the files in which a project names servers, from its own folder up to the repository's root. */
export function readProjectFiles(project: string): ProjectFile[] {
  return foldersUpToRoot(project).flatMap((folder) =>
    FILES.map((name) => join(folder, name))
      .filter((path) => existsSync(path))
      .map((path) => ({ path, folder, ...contentOf(path) })),
  );
}

function contentOf(path: string): { entries: Json } | { fault: string } {
  try {
    const { object, faultyLine } = parseObject(readSmallText(path));
    if (object) return { entries: entriesIn(object) };
    return { fault: `${path} cannot be read: it is not a JSON object, from line ${faultyLine}. Correct it.` };
  } catch (error) {
    return { fault: `${path} cannot be read. ${messageOf(error)}` };
  }
}
