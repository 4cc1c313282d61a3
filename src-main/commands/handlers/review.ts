import type { Engine } from '../../orchestrator/engine';
import type { HandlersFor } from '../handler';

export function reviewHandlers(_engine: Engine): HandlersFor<'review'> {
  return {};
}
