import { type LucideIcon, SquareArrowRight, SquareDot, SquareMinus, SquarePlus } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ReviewFile } from '../../../src-shared/review';

const LOOKS: Record<ReviewFile['status'] | 'renamed', [icon: LucideIcon, word: string, color: string]> = {
  added: [SquarePlus, 'Added', 'text-good'],
  modified: [SquareDot, 'Changed', 'text-muted'],
  deleted: [SquareMinus, 'Deleted', 'text-bad'],
  renamed: [SquareArrowRight, 'Renamed', 'text-muted'],
};

export function FileStatus({ file }: { file: ReviewFile }): ReactNode {
  const [Icon, word, color] = LOOKS[file.oldPath === undefined ? file.status : 'renamed'];
  return (
    <Icon role="img" aria-label={word} className={color}>
      <title>{word}</title>
    </Icon>
  );
}
