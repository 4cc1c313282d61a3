import { expect, test } from '../helpers/fixtures.ts';
import { delegate, heard, latestOf, play, shell, turn } from '../helpers/play.ts';

test("a tool's rename of a folder fails with advice, and works once the project has plain checkouts", async ({
  open,
}) => {
  test.skip(process.platform !== 'linux', 'Only Linux has overlays.');
  const rename = shell(`perl -e 'rename("src", "lib") or die "$!"'`);
  const app = await open({
    files: { 'src/a.txt': 'a\n' },
    settings: { mode: 'run-it-yourself' },
    script: play({
      'Rename it': [delegate('First try')],
      'Once more': [delegate('Second try')],
      'First try': [rename],
      'Second try': [rename],
    }),
  });
  await turn(app, 'Rename it');
  expect(heard(latestOf(app, 'First try'))).toContain('plain checkouts in Settings → Project');

  await (await app.settings('Project')).getByRole('combobox', { name: 'Worktrees' }).selectOption('Plain checkouts');
  await app.page.keyboard.press('Escape');
  await expect.poll(() => JSON.stringify(app.savedSettings())).toContain('"worktrees":"plain"');
  await turn(app, 'Once more');
  expect([app.read('src/a.txt'), app.read('lib/a.txt')]).toEqual([null, 'a\n']);
});
