import { expect, test } from 'vitest';
import { runs } from '../testing/harness';
import { committing } from './testing/committing';

test("with Git for Windows' settings, a commit keeps modes and links, and has LF line ends", async () => {
  const files = { 'run.sh': 'one\n', 'old.sh': 'one\ntwo\nthree\n', link: 'run.sh', text: 'one\n' };
  const h = await committing(files, undefined, { platform: 'win32', settings: { mode: 'hands-off' } });
  for (const [key, value] of Object.entries({ fileMode: 'false', symlinks: 'false', autocrlf: 'true' }))
    h.git('config', `core.${key}`, value);
  h.git('update-index', '--chmod=+x', 'run.sh', 'old.sh');
  h.git('update-index', '--cacheinfo', `120000,${h.git('rev-parse', ':link').trim()},link`);
  h.git('commit', '-m', 'Modes');
  h.write({ text: 'one\r\n' });

  await h.lands('Edit', { 'run.sh': 'two\n', link: 'text', text: 'one\r\ntwo\r\n', added: 'new\r\n' });
  await h.lands('Move', [runs('git mv old.sh new.sh')]);
  await h.commit();
  expect(h.git('ls-tree', '--format=%(objectmode) %(path)', 'HEAD').trim().split('\n')).toEqual([
    '100644 added',
    '120000 link',
    '100755 new.sh',
    '100755 run.sh',
    '100644 text',
  ]);
  expect(['added', 'link', 'run.sh', 'text'].map((path) => h.show(path))).toEqual([
    'new\n',
    'text',
    'two\n',
    'one\ntwo\n',
  ]);
  expect(h.status()).toEqual([]);
});
