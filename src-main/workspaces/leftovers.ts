import { randomBytes } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { machineSchema } from '../../src-shared/settings/machines';
import { logSwallowed } from '../common/diagnostics';
import { removeFileSync } from '../common/held-files';
import { parseJson } from '../common/parse-json';
import { writeWhole } from '../common/write-whole';
import { tryLock } from '../storage/file-lock';
import { namesIn, readIfThere } from '../worktrees/files';

/** A lease has ended the processes anyway, so a machine that stays out of reach is not tried for ever. */
const MOST_TRIES = 5;

const noteSchema = z.object({
  name: z.string(),
  settings: machineSchema,
  /** The id of a session over SSH, or the owner in the labels of Jobs. */
  id: z.string().regex(/^\w+$/),
  tries: z.number().default(0),
});
export type Note = z.infer<typeof noteSchema>;

/** A note that this process holds. Until `drop` is called, the next process takes it for something to clear. */
export interface HeldNote extends Disposable {
  drop(this: void): void;
}

/** Notes in the home say what each process has on other machines, so that only Muster's own is ever cleared there. */
export class Leftovers {
  readonly #dir: string;

  constructor(home: string) {
    this.#dir = join(home, 'machines');
  }

  note(note: Omit<Note, 'tries'>): HeldNote {
    const stem = join(this.#dir, randomBytes(8).toString('hex'));
    mkdirSync(this.#dir, { recursive: true });
    const held = hold(stem);
    if (!held) throw new Error(`${stem}.lock is taken.`);
    writeWhole(`${stem}.json`, JSON.stringify(note), { fsync: false });
    return held;
  }

  /** Calls `clear` for each note that no live process holds. */
  async clearDead(clear: (note: Note) => Promise<void>): Promise<void> {
    const stems = namesIn(this.#dir).flatMap((name) =>
      name.endsWith('.json') ? join(this.#dir, name.slice(0, -5)) : [],
    );
    const clearOne = async (stem: string): Promise<void> => {
      using held = hold(stem);
      if (!held) return;
      const note = noteSchema.safeParse(parseJson(String(await readIfThere(`${stem}.json`)))).data;
      if (note && note.tries < MOST_TRIES) {
        writeWhole(`${stem}.json`, JSON.stringify({ ...note, tries: note.tries + 1 }), { fsync: false });
        await clear(note);
      }
      held.drop();
    };
    await Promise.all(
      stems.map((stem) => clearOne(stem).catch((error: unknown) => logSwallowed('clearing another machine', error))),
    );
  }
}

function hold(stem: string): HeldNote | null {
  const lock = tryLock(`${stem}.lock`);
  const release = (): void => lock?.[Symbol.dispose]();
  const drop = (): void => {
    removeFileSync(`${stem}.json`);
    release();
    removeFileSync(`${stem}.lock`);
  };
  return lock && { drop, [Symbol.dispose]: release };
}
