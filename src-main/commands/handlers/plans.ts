import type { Engine } from '../../orchestrator/engine';
import type { HandlersFor } from '../handler';

export function planHandlers(_engine: Engine): HandlersFor<'plan'> {
  return {};
}
