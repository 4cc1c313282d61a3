import type { GitPath } from '../paths';
import type { Content } from './repository';

interface Edit {
  path: GitPath;
  oldPath: GitPath;
  before: Content | null;
  after: Content | null;
  formerly?: string;
}

/**
 * A sparse checkout's folder lacks files that git has. A landing therefore records an edit to one as a new file, and
 * its undo as a deletion. This returns the work as edits to the committed files, which is what a commit must hold.
 */
export function beyondSparse<FileEdit extends Edit>(
  edits: readonly FileEdit[],
  committed: ReadonlyMap<GitPath, Content | null>,
  folder: ReadonlyMap<GitPath, Content>,
): { edits: FileEdit[]; folder: Map<GitPath, Content> } {
  const seen = new Set<GitPath>();
  const whole = new Map(folder);
  const corrected = edits.map((edit): FileEdit => {
    const { path, oldPath, before, after, formerly } = edit;
    const isFirst = !seen.has(path);
    seen.add(path).add(oldPath);
    if (!before && after && isFirst) return { ...edit, before: committed.get(path) ?? null };
    if (!before || after || !formerly || folder.has(path)) return edit;
    const restored = { mode: before.mode, text: formerly };
    whole.set(path, restored);
    return { ...edit, after: restored };
  });
  return { edits: corrected, folder: whole };
}
