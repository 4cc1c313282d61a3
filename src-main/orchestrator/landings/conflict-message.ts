import { listSome } from '../../../src-shared/text';

/** Writes the message for a run whose work comes back with a conflict. The run's folder then holds the merged state. */
export function conflictMessage(
  conflict: { paths: readonly string[]; detail: string; advice?: string },
  isAgain: boolean,
): string {
  return [
    isAgain &&
      'Your work still cannot land: either a marker or a file that was set aside was left, or the folder has changed again. The merge has been made afresh, so look at each file below before you edit it.',
    `Your changes conflict with others made meanwhile, in ${listSome(conflict.paths, 50)}. Below, "this work" is yours, and "the folder" is where it is to land.`,
    conflict.detail,
    'Your own folder now holds the merged state. Settle each conflict so that the intent of both sides is kept, then say that you are done.',
    conflict.advice,
  ]
    .filter(Boolean)
    .join('\n\n');
}
