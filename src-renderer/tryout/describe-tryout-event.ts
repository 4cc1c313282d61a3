import type { LogEvent } from '../../src-shared/log/events';
import { listSome, plural } from '../../src-shared/text';

export function describeTryoutEvent(event: Extract<LogEvent, { tryoutId: string }>): { title: string; body?: string } {
  switch (event.type) {
    case 'tryout_opened':
      return { title: `Opened a tryout of ${plural(event.runIds.length, 'change')}` };
    case 'tryout_edited':
      return { title: `Your edits joined its change: ${listSome(event.paths)}`, body: event.paths.join('\n') };
    case 'tryout_updating':
      return { title: 'Updating a tryout' };
    case 'tryout_updated':
      return { title: event.isWritten ? 'Updated a tryout' : 'Left a tryout as it was' };
    case 'tryout_closed':
      return { title: 'Closed a tryout' };
  }
}
