import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { removeFileSync } from '../common/held-files';

/** What a deleted conversation has left: text in the database, or files in the store with this key. */
export interface Cleanup {
  conversationId: string;
  /** The target is `TEXT`, or a store's key. */
  target: string;
}

export const TEXT = 'text';

/** Lists what deleted conversations have yet to free. Each entry is an empty file, so any process can take it up. */
export class PendingCleanups {
  readonly #folder: string;

  constructor(home: string) {
    this.#folder = join(home, 'deleted');
  }

  add({ conversationId, target }: Cleanup): void {
    mkdirSync(this.#folder, { recursive: true });
    writeFileSync(join(this.#folder, `${conversationId}.${target}`), '');
  }

  all(): Cleanup[] {
    mkdirSync(this.#folder, { recursive: true });
    return readdirSync(this.#folder).flatMap((name) => {
      const [, conversationId, target] = /^([\w-]+)\.(text|[0-9a-f]{16})$/.exec(name) ?? [];
      return conversationId && target ? { conversationId, target } : [];
    });
  }

  remove({ conversationId, target }: Cleanup): void {
    removeFileSync(join(this.#folder, `${conversationId}.${target}`));
  }
}
