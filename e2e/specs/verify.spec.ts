import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expectAccessible } from '../helpers/accessible.ts';
import { doubleClick, goes, shows } from '../helpers/double-press.ts';
import { expect, test } from '../helpers/fixtures.ts';
import { answered, change, delegate, heard, latestOf, openCard, play, shell, turn, write } from '../helpers/play.ts';
import { NO_TERMINAL } from '../helpers/settings.ts';
import { gate } from '../model-server/server.ts';

test.skip(process.platform === 'win32', 'The commands are for a POSIX shell.');

test('a mistyped verify command holds the work, the chat says why, and held work lands together', async ({ open }) => {
  const app = await open({
    settings: { mode: 'run-it-yourself', landing: { verifyCommand: 'tesst' } },
    script: play({
      'Add both': [delegate('Add a', 'Add b')],
      'Add a': [write('a', 'a\n')],
      'Add b': [write('b', 'b\n')],
    }),
  });
  await turn(app, 'Add both');
  const held = app.chat.getByRole('note').filter({ hasText: '2 changes are held' });
  await expect(held).toContainText(/tesst.*not found/);
  await expectAccessible(app);

  await app.button('Open Settings', held).click();
  await app.page.getByLabel('Verify command', { exact: true }).fill('test -e a && test -e b');
  await app.page.keyboard.press('Escape');
  await app.button('Review', held).click();
  await expect(change(app, 'Add a')).toContainText('Held, not verified');
  await doubleClick(app, app.button('Land together'), goes(app.button('Land together')));
  await expect(change(app, 'Add b')).toContainText(/Landed.*Verify passed/);
  await expect(held).toBeHidden();
  await app.button('Undo', change(app, 'Add a')).click();
  await expect.poll(() => [app.read('a'), app.read('b')]).toEqual([null, 'b\n']);
});

test('where verify already fails, a setting lets work land unverified', async ({ open }) => {
  const app = await open({
    settings: { mode: 'run-it-yourself', landing: { verifyCommand: 'test -e a' } },
    script: play({ 'One more': [delegate('Make c')], 'Make c': [write('c', 'c\n')] }),
  });
  await (await app.settings('Project')).getByLabel('When verify already fails').selectOption('Land it, unverified');
  await app.page.keyboard.press('Escape');
  await turn(app, 'One more');
  await expect(app.chat).toContainText('Landed, unverified');
  await app.panel('Changes');
  await expect(change(app, 'Make c')).toContainText('Landed, unverified');
});

test('two changes that pass alone fail together, their author hears once, and the user can land anyway', async ({
  open,
}) => {
  const app = await open({
    settings: NO_TERMINAL,
    script: play({
      'Add the flags': [delegate('Add flag a', 'Add flag b')],
      'Add flag a': [write('a.flag', 'a\n')],
      'Add flag b': [write('b.flag', 'b\n')],
    }),
  });
  const [a, b] = [change(app, 'Add flag a'), change(app, 'Add flag b')];
  const project = await app.settings('Project');
  await project.getByLabel('Verify command').fill('ls *.flag; test "$(ls *.flag | wc -l)" -lt 2');
  await app.page.keyboard.press('Escape');
  await expect.poll(() => JSON.stringify(app.savedSettings())).toContain('*.flag');
  await turn(app, 'Add the flags');
  await app.panel('Changes');
  await expect(a).toContainText(/Pending review.*Verify passed/);
  await app.button('Land', a).click();
  await expect(a).toContainText(/Landed.*Verify passed/);

  await app.button('Land', b).click();
  await app.server.waitFor(({ last }) => last.text.includes('The verify command'));
  await expect(app.button('Stop')).toBeHidden();
  await expect(b).toContainText('Verify failed');
  await expect(b.getByRole('group', { name: 'Output of the verify command' })).toContainText(/a.flag\s+b.flag/);
  expect(heard(latestOf(app, 'Add flag b')).match(/The verify command/g)).toHaveLength(1);
  expect(app.read('b.flag')).toBeNull();
  await expectAccessible(app);

  await doubleClick(app, app.button('Land anyway', b), shows(app.button('Undo', b)));
  await expect(b).toContainText('Landed');
  expect(app.read('b.flag')).toBe('b\n');
});

test('a worktree gets the included files and the set-up command, and a change to an included file stays in it', async ({
  open,
}) => {
  const app = await open({
    settings: ({ project }) => ({ projects: { [project]: { subagentTerminal: true } } }),
    files: { '.gitignore': '.env\n' },
    script: play({
      'Add a flag': [delegate('Add flag a')],
      'Add flag a': [shell('echo "$(cat .env) $GREETING" > a.flag; echo CHANGED=1 > .env')],
    }),
  });
  const { page } = app;
  app.write('.env', 'PORT=1\n');
  await page.evaluate(() => window.dispatchEvent(new Event('focus')));
  await app.button('Add to .worktreeinclude').click();
  await expect(app.button('Add to .worktreeinclude')).toBeHidden();
  const project = await app.settings('Project');
  await expect(project).toContainText('In force: a sandbox');
  await project.getByLabel('Set-up command').fill('export GREETING=hello');
  await page.keyboard.press('Escape');
  await expect.poll(() => JSON.stringify(app.savedSettings())).toContain('GREETING');

  await turn(app, 'Add a flag');
  await app.panel('Changes');
  await app.button('Land', change(app, 'Add flag a')).click();
  await expect(change(app, 'Add flag a')).toContainText('Landed');
  expect([app.read('a.flag'), app.read('.env')]).toEqual(['PORT=1 hello\n', 'PORT=1\n']);
});

test('work whose tests need a withheld secret is held, and lands once the user includes it', async ({ open }) => {
  const app = await open({
    script: play({ 'Use the key': [delegate('Read it')], 'Read it': [write('check.sh', 'cat .env\n')] }),
    files: { 'check.sh': 'true\n', '.gitignore': '.env\n' },
    settings: { mode: 'run-it-yourself', landing: { verifyCommand: 'sh check.sh' } },
  });
  app.write('.env', 'A=1\n');
  await turn(app, 'Use the key');
  const include = app.button('Include it, verify and land', app.chat);
  await doubleClick(app, include, goes(include));
  await expect.poll(() => app.read('check.sh')).toBe('cat .env\n');
  expect(app.read('.worktreeinclude')).toBe('/.env\n');
});

test('a project proposes its verify command, and the check names what the workspace lacks', async ({ open }) => {
  const app = await open({ files: { Makefile: 'test:\n\tcat .env\n', '.gitignore': '.env\n' } });
  app.write('.env', 'A=1\n');
  await expect(app.page.getByRole('note').filter({ hasText: 'Going by Makefile' })).toContainText('make test');
  expect(app.savedSettings().projects).toBeUndefined();
  await app.button('Use and check').click();

  const check = app.page.getByRole('group', { name: 'Project check' });
  await expect(check.getByRole('listitem')).toContainText('lacks .env');
  await expectAccessible(app);
  await app.button('Include and check again').click();
  await expect(check).toContainText('make test passes in a fresh workspace');
});

test("a project's check can be stopped", async ({ open }) => {
  const app = await open({ settings: { landing: { verifyCommand: 'sleep 600' } } });
  await app.settings('Project');
  await app.button('Check this project').click();
  await app.button('Stop the check').click();
  await expect(app.page.getByRole('group', { name: 'Project check' })).toContainText('The check was stopped');
});

test('cards show their place in the merge queue, their convoy, and a result that was not repeatable', async ({
  open,
}) => {
  // The verify command asks this server, which holds each run until the test gives it a status.
  const asked: ServerResponse[] = [];
  await using suite = createServer((_, response) => asked.push(response));
  await once(suite.listen(0, '127.0.0.1'), 'listening');
  const verifyCommand = `curl -fsS --noproxy '*' http://127.0.0.1:${(suite.address() as AddressInfo).port}`;
  const answer = async (status: number) => {
    await expect.poll(() => asked.length).toBe(1);
    asked.pop()!.writeHead(status, { connection: 'close' }).end();
  };
  const [second, third] = [gate(), gate()];
  const app = await open({
    settings: { mode: 'run-it-yourself', landing: { verifyCommand } },
    script: play({
      'Add three': [delegate('Add a', 'Add b', 'Add c')],
      'Add a': [write('a', 'a\n')],
      'Add b': [write('b', 'b\n'), { text: 'Done.', hold: second.promise }],
      'Add c': [write('c', 'c\n'), { text: 'Done.', hold: third.promise }],
    }),
  });
  await app.send('Add three');
  await app.panel('Subagents');
  await expect(app.card('Add a')).toContainText('verifying');
  second.open();
  await expect(app.card('Add b')).toContainText('1st in the merge queue');
  third.open();
  await expect(app.card('Add c')).toContainText('2nd in the merge queue');
  await expect(app.chat).toContainText('3 landing');

  for (const status of [500, 200, 200]) await answer(status);
  await expect(app.card('Add a')).toContainText(/not repeatable.*Landed, flaky verify/);
  await expect(app.card('Add b')).toContainText('Verifying with 1 other change');
  await expect(await openCard(app, 'Add c')).toContainText('Being verified with “Add b”');
  await expectAccessible(app);
  await answer(200);
  await answered(app, 'Add three');
  await app.panel('Changes');
  await expect(change(app, 'Add b')).toContainText('Verify passed with “Add c”');
});
