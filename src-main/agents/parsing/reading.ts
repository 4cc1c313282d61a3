import type { Product } from '../../../src-shared/agents';
import type { Warn } from '../fault';

/** Whose words a file is in. Muster's own takes those of every product, where they do not clash. */
export type Dialect = Product | 'muster';

/** What each part of the parser is handed. */
export interface Reading {
  dialect: Dialect;
  /** For what makes the agent behave otherwise than its file asks. */
  warn: Warn;
  /** For what is passed over at no cost to the agent's work. */
  note: Warn;
}

/** Something unknown may be a slip in a file for Muster. In another product's file it is that product's affair. */
export function remark({ dialect, warn, note }: Reading, text: string): void {
  (dialect === 'muster' ? warn : note)(text);
}
