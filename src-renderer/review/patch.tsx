import { parsePatchFiles } from '@pierre/diffs';
import { FileDiff, WorkerPoolContext } from '@pierre/diffs/react';
import { memo } from 'react';
import { ToolOutput } from '../log/tool-output';
import { DIFF_OPTIONS, DIFF_STYLE, pool } from './diff-look';

/** Drawing a longer diff would block the window, so it shows as plain text. */
const LONGEST_DRAWN = 200_000;

const OPTIONS = { ...DIFF_OPTIONS, diffStyle: 'unified', hunkSeparators: 'simple', disableFileHeader: true } as const;

export const Patch = memo(function Patch({ patch }: { patch: string }) {
  if (patch.length > LONGEST_DRAWN) return <ToolOutput text={patch} outputId={undefined} />;
  // A patch has two entries for one path when a file becomes a symbolic link, or a link becomes a file.
  const files = parsePatchFiles(patch).flatMap((parsed) => parsed.files);
  return (
    <WorkerPoolContext value={pool}>
      {files.map((file, index) => (
        <FileDiff key={index} fileDiff={file} options={OPTIONS} style={DIFF_STYLE} className="border-t" />
      ))}
    </WorkerPoolContext>
  );
});
