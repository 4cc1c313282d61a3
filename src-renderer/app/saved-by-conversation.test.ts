import { expect, test } from 'vitest';
import type { ConversationEntry } from '../../src-shared/conversations';
import { useApp } from './app-store';
import { savedByConversation } from './saved-by-conversation';

function list(...ids: string[]): void {
  useApp.setState({ conversations: ids.map((id) => ({ id }) as ConversationEntry) });
}

test('what was typed for a conversation outlasts a restart, but not the conversation', () => {
  const disk = new Map<string, string>();
  const storage = { getItem: (key: string) => disk.get(key) ?? null, setItem: disk.set.bind(disk) };
  list('kept', 'deleted');
  savedByConversation<string>('typed', storage).setState({ kept: 'Fix the cart', deleted: 'Rotate the leaked key' });

  list('kept');

  expect(savedByConversation<string>('typed', storage).getState()).toEqual({ kept: 'Fix the cart' });
});
