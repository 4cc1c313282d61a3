import { createStore, del, get, set } from 'idb-keyval';
import type { StateStorage } from 'zustand/middleware';

interface Copy {
  value: string;
  at: number;
}

const copies = createStore('lasting', 'copies');

/**
 * Keeps typed text in two places, and reads the later copy. IndexedDB survives a crash, but a quit can come before it
 * has written. `localStorage` is written out at a quit, but otherwise only after many seconds.
 */
export const lastingStorage: StateStorage = {
  async getItem(name) {
    const local = JSON.parse(localStorage.getItem(name) ?? 'null') as Copy | null;
    const other = await get<Copy>(name, copies);
    return (other && other.at > (local?.at ?? 0) ? other.value : local?.value) ?? null;
  },
  setItem(name, value) {
    const copy: Copy = { value, at: Date.now() };
    localStorage.setItem(name, JSON.stringify(copy));
    return set(name, copy, copies);
  },
  removeItem(name) {
    localStorage.removeItem(name);
    return del(name, copies);
  },
};
