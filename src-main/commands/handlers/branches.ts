import type { Engine } from '../../orchestrator/engine';
import type { HandlersFor } from '../handler';

export function branchHandlers(_engine: Engine): HandlersFor<'branch'> {
  return {};
}
