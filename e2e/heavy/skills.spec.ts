import { expectAccessible } from '../helpers/accessible.ts';
import { agentsScreen } from '../helpers/agents-screen.ts';
import { muster } from '../helpers/command-line.ts';
import { expect, test } from '../helpers/fixtures.ts';
import type { ModelRequest } from '../model-server/server.ts';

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
const script = ({ last }: ModelRequest) => `Read ${last.text.split('\n').at(-1)}`;

test('a command is completed beside the skills, shows its hint, and runs with its arguments', async ({ launch }) => {
  const app = await launch({ files, userFiles, script });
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
});

test('muster run takes a command, and names a skill that does not load', async ({ prepare }) => {
  const app = await prepare({ files, userFiles, script });
  const { code, out, err } = await muster(app, 'run', '/review 9');
  expect([code, out]).toEqual([0, 'Read REVIEW-PR 9\n']);
  expect(err).toMatch(/torn.SKILL\.md does not load\. Line 1/);
});

test('the Agents screen lists skills and commands by source, and a command is used from there', async ({ launch }) => {
  const app = await launch({ files, userFiles });
  await app.resize(900, 600);
  const { screen } = await agentsScreen(app);
  const row = (group: string, name: string) => screen.getByRole('group', { name: group }).getByRole('button', { name });

  await screen.getByRole('tab', { name: 'Skills' }).click();
  await row('Claude Code, in your home', 'release-notes').click();
  await expect(screen.getByRole('note')).toContainText('"allowed-tools" has no effect');
  await expectAccessible(app);

  await screen.getByRole('tab', { name: 'Commands' }).click();
  await row('Claude Code, in this project', '/review').click();
  await app.button('Use this command').click();
  await expect(app.composer).toHaveValue('/review ');
  await expect(app.composer).toBeFocused();
});
