import type { Engine } from '../../orchestrator/engine';
import type { HandlersFor } from '../handler';

export function commentHandlers(_engine: Engine): HandlersFor<'comments'> {
  return {};
}
