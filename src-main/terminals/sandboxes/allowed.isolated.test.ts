import { mkdirSync } from 'node:fs';
import { join, parse } from 'node:path';
import { expect, test } from 'vitest';
import { world } from '../../worktrees/testing/world';
import { whyNoEffect } from './allowed';

test('a path that opens nothing says why', () => {
  const { home, dir } = world();
  const other = `${dir}-cache`;
  for (const folder of [home, join(dir, 'src'), other]) mkdirSync(folder, { recursive: true });
  const why = (path) => whyNoEffect(path, { musterHome: home, project: dir });
  expect(why(parse(dir).root)).toContain('whole disk');
  expect(why(join(dir, 'src'))).toContain("project's own folder");
  expect(why(home)).toContain("Muster's own folder");
  expect(why(join(other, 'gone'))).toContain('Nothing is there');
  expect(why(other)).toBeNull();
});
