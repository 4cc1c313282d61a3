import type { Asker } from './run';

/** The size of the context of the run's model, once its server has been asked. That may have to load the model first. */
export async function contextOf(asker: Asker, model: string): Promise<number> {
  const learning = asker.models.learn(model, asker.signal);
  asker.onQueued?.(learning);
  await learning;
  asker.signal.throwIfAborted();
  return asker.models.describe(model).contextWindow;
}
