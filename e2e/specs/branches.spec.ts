import { expectAccessible } from '../helpers/accessible.ts';
import { chooseBranch, fromBranchMenu } from '../helpers/branches.ts';
import { expect, test } from '../helpers/fixtures.ts';
import { ask } from '../helpers/play.ts';
import { NO_TERMINAL } from '../helpers/settings.ts';
import { fromRowMenu, row } from '../helpers/sidebar.ts';
import type { Answer, ModelRequest } from '../model-server/server.ts';

function script({ last }: ModelRequest): Answer {
  if (last.role === 'tool') return 'That is done.';
  return { calls: [{ name: 'write_file', args: { path: 'ledger.md', content: 'Balanced.\n' } }] };
}

test('a chat works on its own branch, is brought into the folder, and is archived and restored', async ({ launch }) => {
  const app = await launch({ script, settings: { ...NO_TERMINAL, mode: 'run-it-yourself' } });
  const { page } = app;
  const dialog = page.getByRole('dialog');
  app.write('notes.md', 'Mine.\n');

  await chooseBranch(app, 'no good');
  await expect(page.getByRole('checkbox', { name: /copy of my 1 uncommitted file/ })).toBeChecked();
  await app.send('Balance the ledger');
  await expect(page.getByRole('alert')).toContainText('"no good" cannot be the name of a branch');
  await expect(app.composer).toHaveValue('Balance the ledger');
  await expectAccessible(app);

  await chooseBranch(app);
  await ask(app, 'Balance the ledger', 'That is done.');
  await expect(row(app, 'Balance the ledger')).toContainText('balance-ledger');
  await expect(app.composer).toBeFocused();
  expect([app.read('ledger.md'), app.git('branch', '--list', 'balance-ledger')]).toEqual([
    null,
    expect.stringContaining('+ balance-ledger'),
  ]);

  await fromBranchMenu(app, 'balance-ledger', 'Bring into my folder…');
  await expect(dialog.getByRole('listitem')).toHaveText([/^ledger\.md/]);
  await app.button('Bring', dialog).click();
  await expect(dialog).toContainText('Brought 1 file into shop');
  expect([app.read('ledger.md'), app.read('notes.md')]).toEqual(['Balanced.\n', 'Mine.\n']);
  await app.button('Undo last bring', dialog).click();
  await expect(app.button('Bring', dialog)).toBeEnabled();
  expect(app.read('ledger.md')).toBeNull();
  await app.button('Cancel', dialog).click();

  await fromRowMenu(app, 'Balance the ledger', 'Archive');
  await expect(dialog.getByRole('note')).toContainText(/not committed.*ledger\.md/);
  await expectAccessible(app);
  await app.button('Archive', dialog).click();
  await expect(dialog).toBeHidden();
  await expect(row(app, 'Balance the ledger')).toBeHidden();
  expect(app.git('worktree', 'list')).not.toContain('balance-ledger');

  await app.button('Archived').click();
  await app.button('Restore', dialog).click();
  await expect(row(app, 'Balance the ledger')).toHaveAttribute('aria-current', 'page');
  await fromRowMenu(app, 'Balance the ledger', 'Delete…');
  await expect(dialog.getByRole('note')).toContainText(/will be lost.*ledger\.md/);
  await app.button('Delete', dialog).click();
  await expect(dialog).toBeHidden();
  expect(app.git('branch', '--format=%(refname:short)%(worktreepath)')).toMatch(/^balance-ledger$/m);
});
