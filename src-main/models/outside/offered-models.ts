import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { logSwallowed } from '../../common/diagnostics';
import { writeWhole } from '../../common/write-whole';
import type { OutsideAgent } from './outside-agent';

const modelsSchema = z.array(z.object({ id: z.string(), name: z.string() }));
type Offered = z.infer<typeof modelsSchema>;

/** Keeps the models that each outside agent offered at its latest check, so that a picker need not start it. */
export class OfferedModels {
  readonly #path: string;

  constructor(home: string) {
    this.#path = join(home, 'outside-models.json');
  }

  of({ id }: OutsideAgent): Offered {
    return this.#read().get(id) ?? [];
  }

  note({ id }: OutsideAgent, models: Offered): void {
    writeWhole(this.#path, JSON.stringify([...this.#read().set(id, models)]));
  }

  #read(): Map<string, Offered> {
    if (!existsSync(this.#path)) return new Map();
    try {
      return new Map(z.array(z.tuple([z.string(), modelsSchema])).parse(JSON.parse(readFileSync(this.#path, 'utf8'))));
    } catch (error) {
      // The next check writes the file again.
      logSwallowed("reading outside agents' models", error);
      return new Map();
    }
  }
}
