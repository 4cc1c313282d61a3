/** The index holds every three letters in a row, so it finds parts of words, and text in languages without spaces. */
const INDEXED_FROM = 3;
const MOST_WORDS = 12;
const AROUND = 60;

export function wordsOf(query: string): string[] {
  return query
    .split(/[\s\p{Cc}]+/u)
    .filter(Boolean)
    .slice(0, MOST_WORDS);
}

/** Builds the query for each conversation's latest match. The words are always values, and never query syntax. */
export function searchQuery(words: readonly string[]): { sql: string; values: string[] } {
  const isLong = (word: string): boolean => Array.from(word).length >= INDEXED_FROM;
  const phrases = words.filter(isLong).map((word) => `"${word.replaceAll('"', '""')}"`);
  const short = words.filter((word) => !isLong(word));
  const tests = [
    ...(phrases.length ? ['search MATCH ?'] : []),
    ...short.map(() => 'instr(lower(search.text), lower(?))'),
  ];
  return {
    sql: `SELECT conversation_id AS conversationId, max(seq) AS seq, iif(json_valid(body), body ->> 'runId', NULL) AS runId,
             search.text AS text
          FROM search JOIN events ON seq = search.rowid WHERE ${tests.join(' AND ')} GROUP BY conversation_id`,
    values: [...(phrases.length ? [phrases.join(' ')] : []), ...short],
  };
}

export function excerptOf(text: string, word: string): string {
  const start = Math.max(0, text.toLowerCase().indexOf(word.toLowerCase()) - AROUND / 2);
  const end = start + word.length + AROUND * 2;
  return `${start > 0 ? '…' : ''}${text.slice(start, end).replaceAll(/\s+/g, ' ').toWellFormed()}${end < text.length ? '…' : ''}`;
}
