import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { type App, expect } from '../e2e/helpers/app.ts';

const ANSWER = `The **order** service reads its limits from \`config.ts\`, and checks them before it writes.

- The cart is priced first.
- Billing comes last, and can be retried.

\`\`\`ts
export const limit = (cart: Cart) => Math.min(cart.total, 100);
\`\`\``;

const titleOf = (messages: number): string => `Thread of ${messages} messages`;
const lastWordsOf = (messages: number): string => `Answer ${messages / 2}.`;

/** Has one real turn, and copies its events into a conversation of each length. It leaves the app closed. */
export async function writeHistories(app: App, lengths: number[]): Promise<void> {
  app.server.script = () => 'Hello.';
  await app.start();
  await app.send('Short');
  await expect(app.chat).toContainText('Hello.');
  await expect(app.button('Stop')).toBeHidden();
  await app.quit();

  using database = new DatabaseSync(join(app.home, 'muster.db'));
  const turn = database.prepare('SELECT body FROM events ORDER BY seq').all();
  const append = database.prepare('INSERT INTO events (conversation_id, at, body) VALUES (?, ?, ?)');
  const copy =
    database.prepare(`INSERT INTO conversations (id, title, project, scratch, mode, status, pinned, updated_at)
    SELECT ?, ?, project, scratch, mode, status, pinned, 0 FROM conversations LIMIT 1`);
  database.exec('BEGIN');
  for (const length of lengths) {
    const id = `long${length}`;
    copy.run(id, titleOf(length));
    let seq = 0;
    for (let index = 1; index <= length / 2; index++) {
      for (const { body } of turn) {
        const text = String(body)
          .replaceAll('"Short"', `"Question ${index}: how do the limits work?"`)
          .replaceAll('"Hello."', JSON.stringify(`${ANSWER}\n\nAnswer ${index}.`))
          .replace(/"turnId":"[^"]*"/, `"turnId":"turn${index}"`)
          .replace(/"saw":\d+/, `"saw":${seq}`);
        seq = Number(append.run(id, Date.now(), text).lastInsertRowid);
      }
    }
  }
  database.exec('COMMIT');
}

/** Returns the milliseconds from a click on a conversation's row to the frame that shows its last message. */
export function timeOpening(app: App, messages: number): Promise<number> {
  return app.button(titleOf(messages)).evaluate(
    (row: HTMLElement, words) =>
      new Promise<number>((painted) => {
        const start = performance.now();
        const look = (): unknown =>
          document.querySelector('[aria-label=Chat]')?.textContent.includes(words)
            ? setTimeout(() => painted(performance.now() - start))
            : requestAnimationFrame(look);
        row.click();
        requestAnimationFrame(look);
      }),
    lastWordsOf(messages),
  );
}
