import { expect, test } from '../app.ts';
import { expectAccessible } from '../helpers/accessible.ts';
import { muster } from '../helpers/command-line.ts';

const files = {
  '.claude/commands/review.md':
    '---\ndescription: Review a pull request\nargument-hint: [number] [focus]\n---\nREVIEW-PR $0\n',
  '.claude/commands/tidy.md': 'TIDY-UP\n',
  '.agents/skills/torn/SKILL.md': '---\nname: torn\n',
};
const userFiles = {
  '.claude/skills/release-notes/SKILL.md':
    '---\ndescription: Writes the notes for a release.\nallowed-tools: Bash\n---\n# Notes\n\nList what changed.\n',
};

test('a command is completed and run, in the window and on the command line', async ({ launch }) => {
  const app = await launch({ files, userFiles, script: ({ last }) => `Read ${last.text.split('\n').at(-1)}` });
  const { composer, page, chat } = app;
  const options = page.getByRole('listbox', { name: 'Suggestions' }).getByRole('option');

  await composer.fill('/re');
  await expect(options).toHaveText(['/release-notesWrites the notes for a release.', '/reviewReview a pull request']);
  await expectAccessible(app);
  await composer.press('ArrowDown');
  await composer.press('Enter');
  await expect(page.getByRole('paragraph').filter({ hasText: '/review [number] [focus]' })).toBeVisible();
  await composer.pressSequentially('42');
  await composer.press('Enter');
  await expect(chat.getByText('Read REVIEW-PR 42')).toBeVisible();
  await expect(chat.getByText('/review 42', { exact: true })).toBeVisible();

  await composer.fill('/tidy');
  await expect(options).toHaveCount(1);
  await composer.press('Enter');
  await expect(chat.getByText('Read TIDY-UP')).toBeVisible();

  await app.send('/reveiw 7');
  await expect(page.getByRole('alert')).toContainText('Did you mean /review?');
  await expect(composer).toHaveValue('/reveiw 7');

  const { code, out, err } = await muster(app, 'run', '/review 9');
  expect([code, out]).toEqual([0, 'Read REVIEW-PR 9\n']);
  expect(err).toMatch(/torn.SKILL\.md does not load\. Line 1/);
});

test('the Agents screen lists skills and commands, with their source and faults', async ({ launch }) => {
  const app = await launch({ files, userFiles });
  await app.resize(900, 600);
  await app.button('Agents').click();
  const screen = app.page.getByRole('dialog', { name: 'Agents' });
  const row = (group: string, name: string) => screen.getByRole('group', { name: group }).getByRole('button', { name });

  await screen.getByRole('tab', { name: 'Skills' }).click();
  await row('Did not load', 'torn').click();
  await expect(screen.getByRole('alert')).toContainText('The front matter is never closed');
  app.write('.agents/skills/torn/SKILL.md', '---\ndescription: Mended.\n---\nWhole again.\n');
  await expect(row('.agents, in this project', 'torn')).toBeVisible();
  await expect(screen.getByText('Whole again.')).toBeVisible();

  await row('Claude Code, in your home', 'release-notes').click();
  await expect(screen.getByRole('note')).toContainText('"allowed-tools" has no effect');
  await expectAccessible(app);

  await screen.getByRole('tab', { name: 'Commands' }).click();
  await row('Claude Code, in this project', '/review').click();
  await app.button('Use this command').click();
  await expect(app.composer).toHaveValue('/review ');
  await expect(app.composer).toBeFocused();
});
