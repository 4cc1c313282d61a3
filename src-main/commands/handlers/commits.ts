import type { Engine } from '../../orchestrator/engine';
import type { HandlersFor } from '../handler';

export function commitHandlers(_engine: Engine): HandlersFor<'commit'> {
  return {};
}
