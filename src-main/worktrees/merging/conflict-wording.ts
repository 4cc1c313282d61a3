import { listSome } from '../../../src-shared/text';
import { shown, type GitPath, type Layout } from '../paths';
import type { Conflict, Side } from './conflicts';
import { regenerateCommand } from './lock-files';

const WHO = { ours: 'the folder', theirs: 'this work' };
const OTHER = { ours: WHO.theirs, theirs: WHO.ours };
const MOST = { detail: 20, advice: 50 };
const MARKERS = 'The file has conflict markers. Edit it so that it has what both sides meant, and no markers.';

/** Returns two texts: what happened, for both the user and the author, and what the author will find and can do. */
function wordsFor(conflict: Conflict, name: (path: GitPath) => string, spareSuffix: string): [string, string] {
  const spare = `${name(conflict.path)}${spareSuffix}`;
  const choose = `It is the folder's version, and has no markers. Yours is beside it, as ${spare}, which never lands. Leave it to keep the folder's, put yours in its place, or make one that serves both.`;
  const sides = (by: Side): [string, string] => [WHO[by], OTHER[by]];
  switch (conflict.kind) {
    case 'lines':
      return ['the folder and this work changed the same lines.', MARKERS];
    case 'both-added':
      return ['the folder and this work each added a different file of this name.', MARKERS];
    case 'binary':
      return [`the folder and this work each ${conflict.isNew ? 'added' : 'changed'} this binary file.`, choose];
    case 'link':
      return ['the folder and this work point this link at different places.', choose];
    case 'executable':
      return [
        `both added the same file, but only ${WHO[conflict.by]} made it executable.`,
        "It has the folder's permissions, and no markers. Leave it, or change them with chmod.",
      ];
    case 'deleted': {
      const [deleter, editor] = sides(conflict.by);
      return [
        `${deleter} deleted it, and ${editor} ${conflict.isModeOnly ? 'changed its permissions' : 'edited it'}.`,
        `It is there as ${editor} left it, with no markers. Leave it to keep it, or delete it once what is needed of it has another place.`,
      ];
    }
    case 'renamed-deleted': {
      const [renamer, deleter] = sides(conflict.by);
      return [
        `${renamer} renamed ${name(conflict.from)} to this, and ${deleter} deleted it.`,
        'It is there under its new name, with no markers. Leave it to keep it, or delete it.',
      ];
    }
    case 'both-renamed':
      return [
        `the folder renamed ${name(conflict.from)} to this, and this work renamed it to ${name(conflict.theirs)}.`,
        `It is there under both names. Delete ${name(conflict.theirs)} or this one, and have the code use the name that stays. It has markers only if both sides also changed the same lines.`,
      ];
    case 'file-folder':
    case 'file-link': {
      const [withFile, without] = sides(conflict.by);
      const other = conflict.kind === 'file-link' ? 'link' : 'directory';
      return [
        `${withFile} has a file here, and ${without} has a ${other}.`,
        `The ${other} has the name, and the file is set aside as ${listSome(conflict.setAside.map(name))}. Give that a proper name or delete it, since nothing lands while it is there.`,
      ];
    }
    case 'folder-renamed': {
      const [renamer, adder] = sides(conflict.by);
      const renamed = `${name(conflict.renamed) || '.'}/`;
      return [
        `${renamer} renamed ${name(conflict.folder)}/ to ${renamed}, and ${adder} added ${name(conflict.added)} under the old name.`,
        conflict.path === conflict.added
          ? `It is still under the old name, because its name is taken in ${renamed}. Move it to where it belongs.`
          : 'It has been moved along with its directory. Leave it if it belongs there, and correct whatever names its old path.',
      ];
    }
    case 'lock-file': {
      const why =
        conflict.lost.length > 0
          ? `rebuilding it would lose the change to ${listSome(conflict.lost)}`
          : 'it could not be rebuilt';
      const found = conflict.hasMarkers
        ? "It has conflict markers. Keep the folder's side of each, and make your own change again with the package manager."
        : "It has both sides' lines and no markers, but no package manager has checked it.";
      return [
        `the folder and this work both changed this lock file, and ${why}. Its command is \`${regenerateCommand(conflict.path)}\`.`,
        `${found} Then run \`${regenerateCommand(conflict.path)}\` beside it, and see that both sides' versions are still there.`,
      ];
    }
  }
}

/** Describes conflicts. `detail` and `advice` each have one line for each conflict, up to a limit. */
export function describeConflicts(
  layout: Layout,
  conflicts: readonly Conflict[],
  spareSuffix: string,
): { detail: string; advice: string } {
  const name = (path: GitPath): string => shown(layout, path);
  const list = (part: 0 | 1, most: number): string => {
    const lines = conflicts
      .slice(0, most)
      .map((conflict) => `${name(conflict.path)}: ${wordsFor(conflict, name, spareSuffix)[part]}`);
    return [...lines, ...(conflicts.length > most ? [`And ${conflicts.length - most} more.`] : [])].join('\n');
  };
  return { detail: list(0, MOST.detail), advice: list(1, MOST.advice) };
}
