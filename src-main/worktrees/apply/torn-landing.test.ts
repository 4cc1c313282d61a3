import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Home } from '../home';
import { contents, land, opened, repository, work, write } from '../testing/world';
import { pendingFile } from './pending-landing';

test('a pending landing that cannot be healed is named with what to do, and holds up no other project', async () => {
  const { project, dir, home, top, manager, open } = opened({ 'a.txt': 'a' });
  const change = await work(project, { 'a.txt': 'agent' });
  using files = new Home(home, process.platform);
  const stage = '.muster-landing-0a1b2c3d';
  writeFileSync(pendingFile(files, dir), '{"id":"ru');
  writeFileSync(join(files.pendingLandings, '1-torn.landed'), '');
  write(dir, { [`${stage}/.gitignore`]: '*\n', [`${stage}/5f3c`]: 'a deleted file' });

  expect(await manager.recover()).toEqual([]);
  await expect(project.snapshot()).rejects.toThrow(new RegExp(`half made.*${stage}.*delete that folder`));
  const other = open(repository(join(top, 'other'), { b: 'b' }));
  await land(other, await work(other, { b: 'agent' }));

  write(dir, { [stage]: null });
  await land(project, change);
  expect(contents(dir)).toEqual({ 'a.txt': 'agent' });
});
