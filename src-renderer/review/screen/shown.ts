import type { Run } from '../../../src-shared/log/runs';
import type { ReviewFile, Work } from '../../../src-shared/review';

export type Scope = { kind: 'run'; runId: string } | { kind: 'turn'; turnId: string } | { kind: 'conversation' };

/** One row of the review's list, whose files are read together. */
export interface ShownChange {
  /** A run's latest work has the run's id, so the reader stays on it when it lands. */
  id: string;
  /** `edits` are the main agent's own, and `total` adds up all that has landed in the scope. */
  kind: 'pending' | 'working' | 'landed' | 'given_up' | 'edits' | 'total';
  /** This is null for `edits` and `total`. */
  run: Run | null;
  title: string;
  work: Work[];
}

export type Side = 'old' | 'new';

/** Lines of one side of a diff. They count from 1, and include `end`. */
export interface LineRange {
  file: ReviewFile;
  side: Side;
  start: number;
  end: number;
}

/** The place of something that is drawn under a line. Line 0 is the top of the file. */
export interface LinePlace {
  id: string;
  fileId: string;
  side: Side;
  line: number;
}

export interface ShownFile extends ReviewFile {
  /** This names the path and both of its versions, so it changes whenever the diff does. */
  key: string;
}
