import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Home } from '../home';
import { keyOf } from '../paths';
import { Store } from '../store/store';
import { opened } from '../testing/world';
import { parseVersions } from './differences';
import { readTree } from './tree-reader';

test('trees that are asked for together share a process and read as git lists them, and a lost one fails alone', async () => {
  const files = Object.fromEntries(Array.from({ length: 40 }, (_, at) => [`d ${at}/é 100644 ${at}`, `${at}`]));
  const made = opened(files);
  fs.writeFileSync(join(made.dir, 'run.sh'), '', { mode: 0o755 });
  const top = await made.project.snapshot();
  using home = new Home(made.home, process.platform);
  const store = new Store(home, keyOf(made.dir));
  const listed = async (tree: string) => parseVersions((await store.git(['ls-tree', '-z', tree])).stdout);
  const entries = await readTree(store, top);
  expect(entries).toEqual(await listed(top));

  const trees = [...entries.values()].filter(({ mode }) => mode === '040000').map(({ id }) => id);
  const started: unknown[] = [];
  const note = (name: unknown) => started.push(name);
  subscribe('muster:git', note);
  const read = await Promise.all(trees.map((tree) => readTree(store, tree)));
  unsubscribe('muster:git', note);
  expect(started).toEqual(['cat-file']);
  expect(read).toEqual(await Promise.all(trees.map(listed)));

  const outcomes = await Promise.allSettled(['1'.repeat(40), top].map((tree) => readTree(store, tree)));
  expect(outcomes).toMatchObject([{ status: 'rejected' }, { value: entries }]);
});
