import { create, type StoreApi, type UseBoundStore } from 'zustand';
import { createJSONStorage, persist, type StateStorage } from 'zustand/middleware';
import { onDeleted } from './app-store';
import { lastingStorage } from './lasting-storage';

/** Makes a store of one value for each conversation. A value outlasts a crash, and goes when its conversation does. */
export function savedByConversation<Value>(
  name: string,
  storage: StateStorage = lastingStorage,
): UseBoundStore<StoreApi<Record<string, Value>>> {
  const store = create(persist<Record<string, Value>>(() => ({}), { name, storage: createJSONStorage(() => storage) }));
  onDeleted((conversationId) => {
    const { [conversationId]: _deleted, ...others } = store.getState();
    store.setState(others, true);
  });
  return store;
}
