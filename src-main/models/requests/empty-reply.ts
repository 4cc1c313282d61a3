import { NO_USAGE, type Reply } from '../../../src-shared/log/messages';

export function emptyReply(model: string): Reply {
  return { text: '', thinking: '', toolCalls: [], stop: 'error', model, usage: NO_USAGE };
}
