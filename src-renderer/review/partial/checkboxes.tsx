import type { ReactNode } from 'react';
import type { Run } from '../../../src-shared/log/runs';
import type { HunkRange, ReviewFile } from '../../../src-shared/review';
import { maySelect, toggleFiles, toggleHunk, useTicks } from './selection-store';
import { isHunkTicked, tickOf } from './ticks';

interface Props {
  run: Run;
  file: ReviewFile;
}

export function FileCheckbox({ run, file }: Props): ReactNode {
  return <FilesCheckbox run={run} files={[file]} name={file.path} hint="this file to land (X)" />;
}

interface FilesProps {
  run: Run;
  files: readonly ReviewFile[];
  /** The box's name and its tooltip, each after the word "Select". */
  name: string;
  hint: string;
}

/** Ticks several files at once, such as those of a folder. */
export function FilesCheckbox({ run, files, name, hint }: FilesProps): ReactNode {
  const tick = useTicks(run, (ticks) => tickOf(ticks, files));
  return (
    <input
      type="checkbox"
      aria-label={`Select ${name}`}
      title={`Select ${hint}`}
      className="shrink-0"
      ref={(box) => {
        if (box) box.indeterminate = tick === 'some';
      }}
      checked={tick === 'all'}
      disabled={!files[0] || !maySelect(run, files[0])}
      // The box sits in a row that opens or folds the file.
      onClick={(event) => event.stopPropagation()}
      onChange={() => toggleFiles(run, files)}
    />
  );
}

export function HunkCheckbox(props: Props & { hunk: HunkRange; hunks: readonly HunkRange[] }): ReactNode {
  const { run, file, hunk, hunks } = props;
  const isTicked = useTicks(run, (ticks) => isHunkTicked(ticks, file.path, hunk));
  const number = hunks.findIndex(({ index }) => index === hunk.index) + 1;
  return (
    <label
      title="Select this hunk to land (S)"
      className={`inline-flex h-5 items-center gap-1.5 rounded-md border bg-raised px-1.5 font-sans text-xs whitespace-nowrap select-none ${isTicked ? 'border-accent text-ink' : 'border-edge text-muted hover:text-ink'}`}
    >
      <input
        type="checkbox"
        aria-label={`Select hunk ${number} of ${file.path}`}
        checked={isTicked}
        disabled={!maySelect(run, file)}
        onChange={() => toggleHunk(run, file, hunk, hunks)}
      />
      Hunk {number} of {hunks.length}
    </label>
  );
}
