import type { Asker } from './run';

/** Asks the model's server for the size of its context. The server may have to load the model first. */
export async function contextOf(asker: Asker, model: string): Promise<number> {
  const learning = asker.models.learn(model, asker.signal);
  asker.onQueued?.(learning);
  await learning;
  asker.signal.throwIfAborted();
  return asker.models.describe(model).contextWindow;
}
