import { expect, onTestFinished, test, vi } from 'vitest';
import type { ConversationEntry } from '../../src-shared/conversations';
import { useApp } from './app-store';
import { savedByConversation } from './saved-by-conversation';

function list(...ids: string[]): void {
  useApp.setState({ conversations: ids.map((id) => ({ id }) as ConversationEntry) });
}

test('what was typed for a conversation outlasts a restart, but not the conversation', () => {
  const disk = new Map<string, string>();
  const localStorage = { getItem: (key: string) => disk.get(key) ?? null, setItem: disk.set.bind(disk) };
  vi.stubGlobal('window', { localStorage });
  onTestFinished(() => void vi.unstubAllGlobals());
  list('kept', 'deleted');
  savedByConversation<string>('typed').setState({ kept: 'Fix the cart', deleted: 'Rotate the leaked key' });

  list('kept');

  expect(savedByConversation<string>('typed').getState()).toEqual({ kept: 'Fix the cart' });
});
