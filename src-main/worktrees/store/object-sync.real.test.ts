import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Home } from '../home';
import { blankDrive } from '../testing/drive';
import { git, world } from '../testing/world';
import { Store } from './store';

const KEY = '0'.repeat(16);
const byGit = async (store: Store, input: string) =>
  (await store.git(['hash-object', '-w', '--stdin'], { input })).stdout.trim();

test.for<[string, (store: Store, other: Store) => Promise<string>]>([
  ['the store', (store) => store.writeObject('blob', Buffer.from('kept'))],
  ['git', (store) => byGit(store, 'kept')],
  ['another process', (_, other) => other.use(() => byGit(other, 'kept'))],
])(
  'an object that %s wrote since the last sync outlasts a loss of power after the next',
  async ([, write], context) => {
    world();
    const { image, drive, mount, unmount } = blankDrive(context, 'mkfs.ext4', '-q');
    // With these, ext4 writes no file's bytes in the course of the test unless it is asked to.
    mount('mount', '-o', 'noauto_da_alloc,commit=600');
    const writeAndSync = async () => {
      using home = new Home(join(drive, 'home'), process.platform);
      using otherHome = new Home(home.dir, process.platform);
      const store = new Store(home, KEY);
      await store.use(store.sync);
      execFileSync('sync', ['--file-system', drive]);
      const id = await write(store, new Store(otherHome, KEY));
      await store.sync();
      return { id, dir: store.dir, onTheDisk: fs.readFileSync(image) };
    };
    const { id, dir, onTheDisk } = await writeAndSync();
    unmount();
    fs.rmSync(image);
    fs.writeFileSync(image, onTheDisk);
    mount('mount');
    expect(git(dir, 'cat-file', 'blob', id)).toBe('kept');
  },
);
