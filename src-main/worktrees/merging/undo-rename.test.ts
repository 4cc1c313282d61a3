import { chmodSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { contents, isWindows, land, lines, opened, undo, work } from '../testing/world';

test.skipIf(isWindows)(
  'a file that was made executable after it was renamed stays so when that is undone',
  async () => {
    const { project, dir } = opened({ 'old.sh': lines() });
    const { applied } = await land(project, await work(project, { 'old.sh': null, 'new.sh': lines() }));
    chmodSync(join(dir, 'new.sh'), 0o755);

    await undo(project, applied);

    expect(contents(dir)).toEqual({ 'old.sh': lines() });
    expect(statSync(join(dir, 'old.sh')).mode & 0o100).toBe(0o100);
  },
);
