import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expectAccessible } from '../helpers/accessible.ts';
import { agentsScreen } from '../helpers/agents-screen.ts';
import type { App } from '../helpers/app.ts';
import { expect, test } from '../helpers/fixtures.ts';

const AUDITOR_PATH = '.claude/agents/auditor.md';
const auditor = (prompt: string) =>
  `---\nname: auditor\ndescription: Checks the books.\nx-team: ledger\n---\n${prompt}\n`;
const files = { [AUDITOR_PATH]: auditor('Count everything.') };

/** The path of one of the user's own agents. */
const ownAgent = (app: App, name: string) => join(app.home, 'agent/agents', `${name}.md`);

test('an unsaved edit is offered beside an outside one, also after a reload, and both can be kept', async ({
  launch,
}) => {
  const app = await launch({ files });
  await app.resize(900, 600);
  const { screen, row, field } = await agentsScreen(app);
  await row('auditor').click();
  await field('Prompt').fill('My version.');
  await app.page.keyboard.press('Escape');
  app.write(AUDITOR_PATH, auditor('Their version.'));
  await app.page.reload();

  await app.button('Agents').click();
  await row('auditor').click();
  await expect(screen.getByRole('group', { name: 'Outside edit' })).toContainText(/Their version\.[^]*My version\./);
  await expect(app.button('Save')).toBeDisabled();
  await expectAccessible(app);
  await app.button('Keep both').click();
  await expect(field('Name')).toHaveValue('auditor-copy');
  expect(app.read(AUDITOR_PATH)).toContain('Their version.');
  expect(readFileSync(ownAgent(app, 'auditor-copy'), 'utf8')).toMatch(/x-team[^]*My version\./);
});

test('an unsaved edit of a file that was deleted is saved as a new agent', async ({ launch }) => {
  const app = await launch({ files });
  const { list, row, field } = await agentsScreen(app);
  await row('auditor').click();
  await field('Prompt').fill('Rescued.');
  rmSync(join(app.project, AUDITOR_PATH));
  await app.button('Save as a new agent').click();
  await expect(list.getByRole('group', { name: 'Yours' }).getByRole('button')).toHaveCount(1);
  expect(readFileSync(ownAgent(app, 'auditor'), 'utf8')).toContain('Rescued.');
});

test('unsaved text outlasts a quit', async ({ launch }) => {
  const app = await launch({ files });
  const before = await agentsScreen(app);
  await before.row('auditor').click();
  await before.field('Prompt').fill('You write haiku.');
  await app.restart();
  const after = await agentsScreen(app);
  await after.row('auditor').click();
  await expect(after.field('Prompt')).toHaveValue('You write haiku.');
});

test('a new agent never takes a name that is in use, and can be duplicated', async ({ launch }) => {
  const app = await launch();
  const { screen, field, save } = await agentsScreen(app);
  await app.button('New agent').click();
  await field('Name').fill('Scout');
  await field('Prompt').fill('Be brief.');
  await app.button('Save').click();
  await expect(screen.getByRole('alert')).toContainText('already an agent named Scout');
  await field('Name').fill('editor');
  await save();
  await app.button('Duplicate').click();
  await expect(field('Name')).toHaveValue('editor-copy');
  await expect(field('Prompt')).toHaveValue('Be brief.');
});

test('a built-in agent that was changed can be reset', async ({ launch }) => {
  const app = await launch();
  const { row, field, save } = await agentsScreen(app);
  await row('scout').click();
  await expect(field('Name')).toHaveValue('scout');
  const shipped = await field('Prompt').inputValue();
  await field('Prompt').fill('Changed.');
  await save();
  await app.button('Reset to the built-in').click();
  await app.button('Reset').click();
  await expect(field('Prompt')).toHaveValue(shipped);
});

test('Delete leaves the file to the trash, and keeps it where there is none', async ({ launch }) => {
  const app = await launch();
  const file = ownAgent(app, 'editor');
  writeFileSync(file, '---\ndescription: Edits.\n---\nBe brief.\n');
  const { screen, row } = await agentsScreen(app);
  // The real trash belongs to whoever runs the tests.
  await app.electron.evaluate(({ shell }) => {
    shell.trashItem = () => Promise.reject(new Error('Failed to move item to trash'));
  });
  await row('editor').click();
  await app.button('Delete').click();
  await app.button('Move to the trash').click();
  await expect(screen.getByRole('alert')).toContainText(/No trash could take .* so it is kept/);
  expect(existsSync(file)).toBe(true);

  await app.electron.evaluate(({ shell }) => {
    shell.trashItem = (path) => process.getBuiltinModule('node:fs').promises.rename(path, `${path}.trashed`);
  });
  await app.button('Delete').click();
  await app.button('Move to the trash').click();
  await expect(screen).toContainText('Choose an agent, or make one');
  await expect(row('editor')).toBeHidden();
  expect(existsSync(`${file}.trashed`)).toBe(true);
});

test('create_agent adds a specialist, and the next run uses its file as another editor left it', async ({ launch }) => {
  const args = { name: 'poet', description: 'Writes verse.', systemPrompt: 'You write sonnets.', tools: ['read'] };
  const app = await launch({
    settings: { mode: 'hands-off' },
    script: ({ system, last }) => {
      const form = /You write (\w+)\./.exec(system)?.[1];
      if (form) return `Here are ${form}.`;
      if (last.text.includes('Make a poet')) return { calls: [{ name: 'create_agent', args }] };
      return last.role === 'tool' ? 'Made.' : `The poet said: ${/Here are \w+/.exec(last.text)?.[0]}`;
    },
  });
  await app.send('Make a poet');
  await expect(app.chat).toContainText('Made.');

  const { row, field } = await agentsScreen(app);
  await row('poet').click();
  await expect(field('Prompt')).toHaveValue('You write sonnets.');
  await app.button('Try this agent').click();
  await expect(app.composer).toBeFocused();
  await app.page.keyboard.type('about rain');
  await expect(app.composer).toHaveValue('@poet about rain');
  await app.page.keyboard.press('Enter');
  await expect(app.chat).toContainText('The poet said: Here are sonnets');

  const file = ownAgent(app, 'poet');
  writeFileSync(file, readFileSync(file, 'utf8').replace('sonnets', 'limericks'));
  await app.send('@poet about snow');
  await expect(app.chat).toContainText('The poet said: Here are limericks');
});
