import { File, FileMinus, FilePlus, FileSymlink, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ReviewFile } from '../../../src-shared/review';

const LOOKS: Record<ReviewFile['status'] | 'renamed', [icon: LucideIcon, word: string, color: string]> = {
  added: [FilePlus, 'Added', 'text-good'],
  modified: [File, 'Changed', 'text-muted'],
  deleted: [FileMinus, 'Deleted', 'text-bad'],
  renamed: [FileSymlink, 'Renamed', 'text-muted'],
};

export function FileStatus({ file }: { file: Pick<ReviewFile, 'status' | 'oldPath'> }): ReactNode {
  const [Icon, word, color] = LOOKS[file.oldPath === undefined ? file.status : 'renamed'];
  return (
    <Icon role="img" aria-label={word} className={color}>
      <title>{word}</title>
    </Icon>
  );
}
