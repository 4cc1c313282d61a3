/**
 * A Windows console asks its terminal what it is and where its cursor is. With no reply it waits, for 3 s at its start
 * and for half a second at each line that PowerShell prints.
 */
const REPLIES = [
  { query: '\x1b[c', reply: '\x1b[?61c' },
  { query: '\x1b[6n', reply: '\x1b[50;1R' },
];
const LONGEST_QUERY = 4;

/** Plays the terminal's part for a console that nobody looks at. */
export class ConsoleQueries {
  #last = '';

  /** Returns what to type in reply to this output. A query may have begun in the output before it. */
  repliesTo(chunk: string): string {
    const last = this.#last;
    this.#last = (last + chunk).slice(-LONGEST_QUERY);
    return REPLIES.map(({ query, reply }) =>
      reply.repeat((last.slice(1 - query.length) + chunk).split(query).length - 1),
    ).join('');
  }
}
