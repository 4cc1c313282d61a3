import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expectAccessible } from '../helpers/accessible.ts';
import { agentsScreen } from '../helpers/agents-screen.ts';
import type { App } from '../helpers/app.ts';
import { expect, test } from '../helpers/fixtures.ts';

const CODEX = '.codex/agents/mapper.toml';
const TOML = `# From the team's kit
name = "mapper"
description = "Maps the code."
sandbox_mode = "read-only"
developer_instructions = """
Draw the map.
"""
`;
const markdown = (header: string, prompt = 'Work.') => `---\ndescription: Helps.\n${header}\n---\n${prompt}\n`;

const project = {
  files: { '.opencode/agents/guide.md': markdown('permission:\n  edit: {"*.pem": deny}', 'Ask @mapper first.') },
  userFiles: { [CODEX]: TOML, '.claude/agents/reviewer.md': markdown('name: reviewer') },
};
const onDisk = (app: App) => readFileSync(join(app.userHome, CODEX), 'utf8');

/** Opens the Agents screen in a small window, at the agent that comes from Codex. */
async function openMapper(app: App) {
  await app.resize(900, 600);
  const parts = await agentsScreen(app);
  await parts.row('mapper').click();
  return { ...parts, raw: parts.editor('TOML') };
}

test('a message for a misspelt agent stays in the composer, with the reason', async ({ launch }) => {
  const app = await launch(project);
  await app.send('@maper look');
  await expect(app.page.getByRole('alert')).toContainText('Did you mean @mapper?');
  await expect(app.composer).toHaveValue('@maper look');
});

test("other products' agents are listed by source, and the open screen follows the switch for their folders", async ({
  launch,
}) => {
  const app = await launch(project);
  const { screen, list, row } = await openMapper(app);
  await expect(list.getByRole('group', { name: 'From Codex, all projects' })).toContainText('mapper');
  await expect(list.getByRole('group', { name: 'Not used' })).toContainText('reviewer.md');
  await row('guide').click();
  await expect(screen).toContainText('may not edit *.pem');

  await app.command('settings.set', { path: ['otherProducts', 'homeFolders'], value: false });
  await expect(row('mapper')).toBeHidden();
  await expect(row('guide')).toBeVisible();
});

test('TOML is edited as text', async ({ launch }) => {
  const app = await launch(project);
  const { screen, raw } = await openMapper(app);
  await expect(screen).toContainText('Codex reads this file too');
  await raw.fill(TOML.replace('read-only', 'readonly'));
  await expect(screen.getByRole('alert')).toContainText('Line 4: sandbox_mode must be');
  await raw.fill(TOML.replace('Draw', 'Paint'));
  await app.button('Save', screen).click();
  await expect.poll(() => onDisk(app)).toBe(TOML.replace('Draw', 'Paint'));
  await expectAccessible(app);
});

test("a rename or a delete names what depends on the agent, and a rename cannot take another's name", async ({
  launch,
}) => {
  const app = await launch(project);
  const { screen, raw } = await openMapper(app);
  await raw.fill(TOML.replace('"mapper"', '"Guide"'));
  await expect(screen).toContainText('mapper is named in the prompt of guide.');
  await app.button('Save', screen).click();
  await expect(screen.getByRole('alert')).toContainText('There is already an agent named guide');
  expect(onDisk(app)).toContain('"mapper"');
  await app.button('Discard', screen).click();
  await app.button('Discard', app.page.getByRole('dialog', { name: 'Discard your changes?' })).click();
  await app.button('Delete').click();
  await expect(app.page.getByRole('dialog', { name: 'Delete mapper?' })).toContainText(/Codex loses.*prompt of guide/);
  await app.button('Cancel').click();
});

test("a copy opens in the form with the same rights, and is the user's own", async ({ launch }) => {
  const app = await launch(project);
  const { screen, row, field } = await openMapper(app);
  await app.button('Duplicate').click();
  await expect(field('Name')).toHaveValue('mapper-copy');
  await expect(screen.getByRole('checkbox', { name: 'grep' })).toBeChecked();
  await expect(screen.getByRole('checkbox', { name: 'terminal' })).not.toBeChecked();
  await screen.getByRole('textbox', { name: 'Most steps' }).fill('many');
  await expect(screen.getByRole('alert')).toContainText('whole number');

  await app.command('settings.set', { path: ['otherProducts', 'homeFolders'], value: false });
  await expect(row('mapper')).toBeHidden();
  await expect(row('mapper-copy')).toBeVisible();
});
