import { expect, test } from '../app.ts';
import { expectAccessible } from '../helpers/accessible.ts';
import { doubleClick, goes, shows } from '../helpers/double-press.ts';
import { gate } from '../model-server/server.ts';
import {
  answered,
  change,
  delegate,
  gitBytes,
  heard,
  latestOf,
  play,
  requestsOf,
  shell,
  turn,
  write,
} from '../play.ts';

test('a conflict goes back to its author, then stays for the user to settle, and Undo spares their edits', async ({
  launch,
}) => {
  const finish = gate();
  const ten = (first: string, last = 'end') => `${first}\n${'same\n'.repeat(8)}${last}\n`;
  const app = await launch({
    settings: { delegation: { toolsets: ['read', 'write'] } },
    files: { 'price.txt': ten('old'), 'tax.txt': ten('old') },
    script: play({
      'Change the price': [write('log.txt', 'Asked\n'), delegate('Raise it', 'Lower it')],
      'Raise it': [write('price.txt', ten('high')), { text: 'Raised.', hold: finish.promise }],
      'Lower it': [write('price.txt', ten('low')), { text: 'Lowered.', hold: finish.promise }],
      'Your changes conflict with others made meanwhile, in price.txt': [write('price.txt', ten('fair'))],
      'Change the tax': [delegate('Set the tax')],
      'Set the tax': [write('tax.txt', ten('theirs', 'their end'))],
    }),
  });
  const { page } = app;
  const before = gitBytes(app);

  await test.step('two live runs touch one file', async () => {
    await app.send('Change the price');
    await app.button('Allow once').click();
    await expect(await app.panel('Changes')).toContainText(
      /touch the same file.*price.txt: (Raise it, Lower it|Lower it, Raise it)/,
    );
    finish.open();
    await answered(app, 'Change the price');
  });

  await test.step('the author resolves the conflict, and that waits for review', async () => {
    await doubleClick(app, app.button('Land all'), shows(app.button('Undo', change(app, 'Raise it'))));
    await expect(change(app, 'Lower it')).toContainText(/Pending review.*went back to its author to settle a conflict/);
    expect(app.read('price.txt')).toBe(ten('high'));
    await app.button('Land', change(app, 'Lower it')).click();
    await expect(change(app, 'Lower it')).toContainText('Landed');
    expect(app.read('price.txt')).toBe(ten('fair'));
  });

  await test.step("undoing the turn takes back both landings and the main agent's edit, but not the user's", async () => {
    app.write('price.txt', ten('fair', 'my end'));
    await app.button('Undo turn').click();
    await app.button('Undo turn', page.getByRole('dialog')).click();
    await expect(change(app, 'Raise it')).toContainText('Undone');
    expect([app.read('price.txt'), app.read('log.txt')]).toEqual([ten('old', 'my end'), null]);
  });

  const tax = change(app, 'Set the tax');
  await test.step('an author who changes nothing gets two chances', async () => {
    await turn(app, 'Change the tax');
    await app.resize(900, 600);
    await app.button('Review 1 change').click();
    await expect(app.button('Land', tax)).toBeInViewport();
    app.write('tax.txt', ten('mine'));
    await app.button('Land', tax).click();
    await expect.poll(() => requestsOf(app, 'Set the tax').length).toBe(4);
    await expect(app.button('Stop')).toBeHidden();
    await expect(tax).toContainText(/Conflict.*conflicts with changes to tax.txt/);
    expect(app.read('tax.txt')).toBe(ten('mine'));
    await expectAccessible(app);
    await app.button('Retry landing', tax).click();
    await expect(app.button('Retry landing', tax)).not.toHaveAttribute('aria-busy');
  });

  await test.step('either side can be taken', async () => {
    await doubleClick(app, app.button('Keep my lines', tax), shows(app.button('Undo', tax)));
    await expect(tax).toContainText('Landed');
    expect(app.read('tax.txt')).toBe(ten('mine', 'their end'));
    await app.button('Undo', tax).click();
    await expect(tax).toContainText('Undone');
    expect(app.read('tax.txt')).toBe(ten('mine'));

    await app.button('Land after all', tax).click();
    await doubleClick(app, app.button("Take the subagent's", tax), shows(app.button('Undo', tax)));
    await expect(tax).toContainText('Landed');
    expect(app.read('tax.txt')).toBe(ten('theirs', 'their end'));
    expect(requestsOf(app, 'Set the tax')).toHaveLength(4);
  });
  expect(gitBytes(app)).toEqual(before);
});

test("a project's own commands and files reach its worktrees, and work is asked for again, verified and kept", async ({
  launch,
}) => {
  test.skip(process.platform === 'win32', 'The commands are for a POSIX shell.');
  const app = await launch({
    settings: ({ project }) => ({ projects: { [project]: { subagentTerminal: true } } }),
    // Large enough that the spare worktrees outweigh all else that is stored.
    files: { '.gitignore': '.env\n', 'bulk.txt': 'bulk\n'.repeat(20_000) },
    script: play({
      'Add the flags': [delegate('Add flag a', 'Add flag b')],
      'Add flag a': [shell('echo "$(cat .env) $GREETING" > a.flag; echo CHANGED=1 > .env')],
      'Add flag b': [write('b.flag', 'b\n')],
      'Use a capital': [write('b.flag', 'B\n')],
      'Add a spare': [delegate('Write a spare')],
      'Write a spare': [write('spare.txt', 'Spare\n')],
    }),
  });
  const { page } = app;
  const before = gitBytes(app);
  const [a, b] = [change(app, 'Add flag a'), change(app, 'Add flag b')];

  await test.step('the offer of .worktreeinclude, and the commands', async () => {
    app.write('.env', 'PORT=1\n');
    await page.evaluate(() => window.dispatchEvent(new Event('focus')));
    await app.button('Add to .worktreeinclude').click();
    await expect(app.button('Add to .worktreeinclude')).toBeHidden();
    const project = await app.settings('Project');
    await expect(project).toContainText('In force: a sandbox');
    await project.getByLabel('Verify command').fill('ls *.flag; test "$(ls *.flag | wc -l)" -lt 2');
    await project.getByLabel('Set-up command').fill('export GREETING=hello');
    await page.keyboard.press('Escape');
    await expect.poll(() => JSON.stringify(app.savedSettings())).toContain('GREETING');
    await turn(app, 'Add the flags');
  });

  await test.step('Ask for changes', async () => {
    await app.panel('Changes');
    await app.button('Ask for changes', b).click();
    await page.keyboard.type('Use a capital');
    await app.panel('Log');
    await app.panel('Changes');
    await expect(b.getByRole('textbox', { name: 'Send back' })).toHaveValue('Use a capital');
    await b.getByRole('textbox', { name: 'Send back' }).press('Enter');
    await expect(b.getByText('B', { exact: true })).toBeVisible();
    await expect(app.button('Stop')).toBeHidden();
  });

  await test.step('two changes that pass alone fail together', async () => {
    await expect(a).toContainText(/Pending review.*Verify passed/);
    await app.button('Land', a).click();
    await expect(a).toContainText(/Landed.*Verify passed/);
    expect([app.read('a.flag'), app.read('.env')]).toEqual(['PORT=1 hello\n', 'PORT=1\n']);

    await app.button('Land', b).click();
    await app.server.waitFor(({ last }) => last.text.includes('The verify command'));
    await expect(app.button('Stop')).toBeHidden();
    await expect(b).toContainText('Verify failed');
    await expect(b.getByRole('group', { name: 'Output of the verify command' })).toContainText(/a.flag\s+b.flag/);
    expect(heard(latestOf(app, 'Add flag b')).match(/The verify command/g)).toHaveLength(1);
    expect(app.read('b.flag')).toBeNull();
    await expectAccessible(app);
  });

  await test.step('freeing space keeps work that has not landed', async () => {
    const storage = (await app.settings('Advanced')).getByRole('region', { name: 'Storage' });
    await expect(storage).toContainText('From 1 subagent');
    const used = storage.getByText(/ used$/);
    const full = await used.innerText();
    await app.button('Free space').click();
    await expect(used).not.toHaveText(full);
    await page.keyboard.press('Escape');
    await doubleClick(app, app.button('Land anyway', b), shows(app.button('Undo', b)));
    await expect(b).toContainText('Landed');
    expect(app.read('b.flag')).toBe('B\n');
  });

  await test.step('dropping it asks first', async () => {
    await turn(app, 'Add a spare');
    await app.settings('Advanced');
    await doubleClick(app, app.button('Drop it…'), shows(app.button('Drop the work')));
    await expect(app.button('Cancel')).toBeFocused();
    await doubleClick(app, app.button('Drop the work'), goes(app.button('Drop the work')));
    await expect(app.button('Drop the work')).toBeHidden();
    await expect(app.button('Drop it…')).toBeHidden();
    await page.keyboard.press('Escape');
    await expect(change(app, 'Write a spare')).toContainText('Discarded');
    await app.button('Undo', b).click();
    await expect.poll(() => app.read('b.flag')).toBeNull();
  });
  expect(gitBytes(app)).toEqual(before);
});
