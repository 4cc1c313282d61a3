import type { Engine } from '../../orchestrator/engine';
import type { HandlersFor, Send } from '../handler';
import type { Host } from '../host';

export function tryoutHandlers(_engine: Engine, _host: Host, _send: Send): HandlersFor<'tryout'> {
  return {};
}
