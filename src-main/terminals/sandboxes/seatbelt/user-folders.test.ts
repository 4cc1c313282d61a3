import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createOwnerFolder } from '../../private-folders';
import { fixture, PLAIN } from '../../testing/fixture';
import { makeOwnFolders, removeLeftFolders } from './user-folders';

test("removes the temporary folders of this home's ended processes, and no others", async () => {
  const { base, home } = fixture(PLAIN, { realUser: true });
  const dir = join(base, 'T');
  mkdirSync(join(dir, 'other'), { recursive: true });
  const leftBy = async (musterHome: string) => {
    await using owner = await createOwnerFolder(musterHome);
    return makeOwnFolders([dir], musterHome, owner.newTerminalFolder('local')).suffix;
  };
  await leftBy(home);
  const ofAnotherHome = await leftBy(join(base, 'another'));
  await using living = await createOwnerFolder(home);
  const { suffix } = makeOwnFolders([dir], home, living.newTerminalFolder('local'));
  await removeLeftFolders([dir], home);
  expect(readdirSync(dir).sort()).toEqual([ofAnotherHome, suffix, 'other'].sort());
});
