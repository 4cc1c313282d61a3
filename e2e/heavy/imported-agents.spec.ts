import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '../app.ts';
import { expectAccessible } from '../helpers/accessible.ts';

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

test("other products' agents are listed, edited, copied and renamed, and follow the switch", async ({ launch }) => {
  const app = await launch({
    files: { '.opencode/agents/guide.md': markdown('permission:\n  edit: {"*.pem": deny}', 'Ask @mapper first.') },
    userFiles: { [CODEX]: TOML, '.claude/agents/reviewer.md': markdown('name: reviewer') },
  });
  const screen = app.page.getByRole('dialog', { name: 'Agents' });
  const list = screen.getByRole('navigation');
  const row = (name: string) => list.getByRole('button').filter({ has: app.page.getByText(name, { exact: true }) });
  const raw = screen.getByRole('textbox', { name: 'TOML of the agent' });
  const name = screen.getByRole('textbox', { name: 'Name', exact: true });
  const onDisk = () => readFileSync(join(app.userHome, CODEX), 'utf8');
  await app.resize(900, 600);

  await test.step('a message for a misspelt agent stays in the composer, with the reason', async () => {
    await app.composer.fill('@maper look');
    await app.composer.press('Enter');
    await expect(app.page.getByRole('alert')).toContainText('Did you mean @mapper?');
    await expect(app.composer).toHaveValue('@maper look');
  });

  await test.step('TOML is edited as text', async () => {
    await app.button('Agents').click();
    await expect(list.getByRole('group', { name: 'From Codex, all projects' })).toContainText('mapper');
    await expect(list.getByRole('group', { name: 'Not used' })).toContainText('reviewer.md');
    await row('mapper').click();
    await expect(screen).toContainText('Codex reads this file too');
    await raw.fill(TOML.replace('read-only', 'readonly'));
    await expect(screen.getByRole('alert')).toContainText('Line 4: sandbox_mode must be');
    await raw.fill(TOML.replace('Draw', 'Paint'));
    await app.button('Save', screen).click();
    await expect.poll(onDisk).toBe(TOML.replace('Draw', 'Paint'));
    await expectAccessible(app);
  });

  await test.step("a rename names what depends on the agent, and cannot take another's name", async () => {
    await raw.fill(TOML.replace('"mapper"', '"Guide"'));
    await expect(screen).toContainText('mapper is named in the prompt of guide.');
    await app.button('Save', screen).click();
    await expect(screen.getByRole('alert')).toContainText('There is already an agent named guide');
    expect(onDisk()).toContain('"mapper"');
    await app.button('Discard', screen).click();
    await app.button('Discard', app.page.getByRole('dialog', { name: 'Discard your changes?' })).click();
    await app.button('Delete').click();
    await expect(app.page.getByRole('dialog', { name: 'Delete mapper?' })).toContainText(
      /Codex loses.*prompt of guide/,
    );
    await app.button('Cancel').click();
  });

  await test.step('a copy opens in the form, with the same rights', async () => {
    await app.button('Duplicate').click();
    await expect(name).toHaveValue('mapper-copy');
    await expect(screen.getByRole('checkbox', { name: 'grep' })).toBeChecked();
    await expect(screen.getByRole('checkbox', { name: 'terminal' })).not.toBeChecked();
    await screen.getByRole('textbox', { name: 'Most steps' }).fill('many');
    await expect(screen.getByRole('alert')).toContainText('whole number');
    await row('guide').click();
    await expect(screen).toContainText('may not edit *.pem');
  });

  await test.step('the open screen follows the switch', async () => {
    const request = JSON.stringify({ path: ['otherProducts', 'homeFolders'], value: false });
    await app.page.evaluate(`window.muster.call('settings.set', ${request})`);
    await expect(row('mapper')).toBeHidden();
    await expect(row('mapper-copy')).toBeVisible();
  });
});
