import { create } from 'zustand';
import type { Change } from '../../../src-shared/log/changes';
import { awaitsReview, type Run } from '../../../src-shared/log/runs';
import type { HunkHeading } from '../../../src-shared/log/selection';
import type { ReviewFile } from '../../../src-shared/review';
import { type Ticks, withFilesToggled, withHunkToggled } from './ticks';

const NONE: Ticks = new Map();

/** By run id, what is ticked and in which change. Ticks outlast the review screen, but not the change. */
const useSelections = create<Partial<Record<string, { change: Change; ticks: Ticks }>>>(() => ({}));

export function isRunsChange({ change }: Run, { base, result }: Change): boolean {
  return change?.base === base && change.result === result;
}

function ticksIn(selections: ReturnType<typeof useSelections.getState>, run: Run): Ticks {
  const selection = selections[run.id];
  return selection && awaitsReview(run) && isRunsChange(run, selection.change) ? selection.ticks : NONE;
}

/** Reads something from the run's ticks, so that a component is drawn again only when that changes. */
export function useTicks<Value>(run: Run, read: (ticks: Ticks) => Value): Value {
  return useSelections((selections) => read(ticksIn(selections, run)));
}

/** Whether the user's ticks were made on work that has changed since. */
export function useIsSelectionOutdated(run: Run): boolean {
  return useSelections(
    ({ [run.id]: selection }) => !!selection?.ticks.size && awaitsReview(run) && !isRunsChange(run, selection.change),
  );
}

/** A file that is still on screen from the run's previous change cannot be ticked. */
export function maySelect(run: Run, file: ReviewFile): boolean {
  return awaitsReview(run) && isRunsChange(run, file.change);
}

function update(run: Run, file: ReviewFile, next: (ticks: Ticks) => Ticks): void {
  if (!maySelect(run, file)) return;
  useSelections.setState((all) => ({ [run.id]: { change: file.change, ticks: next(ticksIn(all, run)) } }));
}

export function toggleFile(run: Run, file: ReviewFile): void {
  toggleFiles(run, [file]);
}

export function toggleFiles(run: Run, files: readonly ReviewFile[]): void {
  if (files[0]) update(run, files[0], (ticks) => withFilesToggled(ticks, files));
}

export function toggleHunk(run: Run, file: ReviewFile, hunk: HunkHeading, hunks: readonly HunkHeading[]): void {
  if (hunks.length < 2 || file.oldPath !== undefined) toggleFile(run, file);
  else update(run, file, (ticks) => withHunkToggled(ticks, file.path, hunk, hunks));
}

export function clearSelection(runId: string): void {
  useSelections.setState({ [runId]: undefined });
}
