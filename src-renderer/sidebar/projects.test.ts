import { expect, test } from 'vitest';
import { groupByProject } from './projects';

const entries = [
  ['Old tests', '/code/shop'],
  ['Notes', '/scratch/1'],
  ['Tests', 'C:\\code\\blog\\'],
  ['Ideas', '/scratch/2'],
  ['', '/code/shop'],
].map(([title = '', project = ''], index) => ({
  id: String(index),
  title,
  project,
  scratch: project.startsWith('/scratch'),
  branch: null,
  archived: false,
  mode: 'work-along' as const,
  model: null,
  updatedAt: index,
  status: 'idle' as const,
}));

const listed = (openId: string | null, pinned: string[] = []) =>
  groupByProject(
    entries.map((entry) => ({ ...entry, pinned: pinned.includes(entry.id) })),
    openId,
  ).map(({ name, conversations }) => `${name} ${conversations.map(({ id }) => id).join()}`);

test('the latest project comes first, and scratch folders share a group', () => {
  expect(listed(null)).toEqual(['Scratch 3,1', 'blog 2', 'shop 0']);
});

test('a conversation that has not begun shows only while it is open', () => {
  expect(listed('4')[0]).toBe('shop 4,0');
});

test('pinned conversations leave their projects for a group at the top', () => {
  expect(listed(null, ['0', '1'])).toEqual(['Pinned 1,0', 'Scratch 3', 'blog 2']);
});
