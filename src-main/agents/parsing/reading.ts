import type { Product } from '../../../src-shared/agents';
import type { Warn } from '../fault';

/** The product whose field and tool names a file uses. Muster's dialect takes them all, where they do not clash. */
export type Dialect = Product | 'muster';

/** What each part of the parser is handed. */
export interface Reading {
  dialect: Dialect;
  /** Reports something that makes the agent behave otherwise than its file asks. */
  warn: Warn;
  /** Reports something that is passed over at no cost to the agent's work. */
  note: Warn;
}

/** Reports something unknown: as a warning in Muster's files, where it may be a mistake, and else as a note. */
export function remark({ dialect, warn, note }: Reading, text: string): void {
  (dialect === 'muster' ? warn : note)(text);
}
