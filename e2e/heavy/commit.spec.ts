import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import type { App } from '../helpers/app.ts';
import { muster } from '../helpers/command-line.ts';
import { expect, test } from '../helpers/fixtures.ts';
import { delegate, play, write } from '../helpers/play.ts';
import type { Script } from '../model-server/server.ts';

const WORK = play({
  'Fill the shop': [delegate('Add apples'), write('pears.txt', 'pears\n')],
  'Add apples': [write('apples.txt', 'apples\n')],
});
const script: Script = (request) =>
  request.system.startsWith('You write the message')
    ? `Stock ${/# Files\n(.*)/.exec(request.first)?.[1]}`
    : WORK(request);

async function fill(app: App, ...flags: string[]): Promise<void> {
  app.git('config', 'user.name', 'Ada');
  app.git('config', 'user.email', 'ada@example.com');
  expect((await muster(app, 'run', '--mode', 'run-it-yourself', ...flags, 'Fill the shop')).code).toBe(0);
}

const subjects = (app: App, branch = 'main') => app.git('log', '--reverse', '--format=%s', branch).trim().split('\n');

test('muster commit makes a commit for each change, and with --message one for all, on the branch that is named', async ({
  prepare,
}) => {
  const app = await prepare({ script });
  expect(await muster(app, 'commit')).toMatchObject({
    code: 2,
    err: expect.stringContaining('There is no conversation in'),
  });
  await fill(app, '--branch', 'fruit');
  await fill(app);

  const each = await muster(app, 'commit');
  expect(each.out).toMatch(
    /^\w{7} {2}Stock apples.txt {2}\(apples.txt\)\n\w{7} {2}Stock pears.txt {2}\(pears.txt\)\n$/,
  );
  expect([each.code, app.git('status', '--porcelain')]).toEqual([0, '']);
  expect(await muster(app, 'commit')).toMatchObject({ code: 1, err: expect.stringContaining('nothing to commit') });

  expect((await muster(app, 'commit', '--branch', 'fruit', '--message=-m "all"')).code).toBe(0);
  expect(subjects(app, 'fruit')).toEqual(['Start', '-m "all"']);
  expect(subjects(app)).toEqual(['Start', 'Stock apples.txt', 'Stock pears.txt']);
});

for (const name of ['pre-commit', 'post-commit']) {
  test(`after a crash in the ${name} hook, a second try commits nothing twice, and what is staged stays`, async ({
    launch,
  }) => {
    test.skip(process.platform === 'win32', 'The hook outlives the app there.');
    const app = await launch({ script });
    await fill(app);
    app.write('README.md', 'Staged\n');
    app.git('add', 'README.md');
    app.write(`.git/hooks/${name}`, '#!/bin/sh\nrm "$0"; exec sleep 600\n');
    chmodSync(join(app.project, '.git', 'hooks', name), 0o755);
    const dialog = () => app.page.getByRole('dialog', { name: 'Commit' });
    await app.page.getByRole('navigation').getByText('Fill the shop').click();
    await app.button('Commit changes').click();
    const last = () => dialog().getByRole('textbox', { name: 'Commit message' }).last();
    await last().fill('Typed before the crash');
    await app.button('Commit', dialog()).click();
    await expect.poll(() => app.read(`.git/hooks/${name}`)).toBeNull();
    await app.kill();

    await app.start();
    await expect(app.chat).toContainText(
      name === 'pre-commit' ? 'Muster closed before git had made the commit' : /Committed \w{7} Stock apples/,
    );
    expect(app.git('diff', '--cached', '--name-only')).toBe('README.md\n');
    await app.button('Commit changes').click();
    await expect(last()).toHaveValue('Typed before the crash');
    await app.button('Commit', dialog()).click();
    await expect(dialog()).toBeHidden();
    expect(subjects(app)).toEqual(['Start', 'Stock apples.txt', 'Typed before the crash']);
    expect(app.git('status', '--porcelain')).toBe('M  README.md\n');
  });
}
