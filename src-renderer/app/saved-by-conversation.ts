import { create, type StoreApi, type UseBoundStore } from 'zustand';
import { persist } from 'zustand/middleware';
import { onDeleted } from './app-store';

/** Makes a store of one value for each conversation. A value outlasts a restart, and goes when its conversation does. */
export function savedByConversation<Value>(name: string): UseBoundStore<StoreApi<Record<string, Value>>> {
  const store = create(persist<Record<string, Value>>(() => ({}), { name }));
  onDeleted((conversationId) => {
    const { [conversationId]: _deleted, ...others } = store.getState();
    store.setState(others, true);
  });
  return store;
}
