import type { Engine } from '../../orchestrator/engine';
import type { HandlersFor } from '../handler';
import type { Host } from '../host';

export function pullRequestHandlers(_engine: Engine, _host: Host): HandlersFor<'pullRequest'> {
  return {};
}
