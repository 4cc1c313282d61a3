import { join } from 'node:path';
import { expectAccessible } from '../helpers/accessible.ts';
import { agentsScreen } from '../helpers/agents-screen.ts';
import type { App } from '../helpers/app.ts';
import { expect, test } from '../helpers/fixtures.ts';

const IMPORTED = '.claude/agents/auditor.md';
const BROKEN = '.app/agent/agents/broken.md';
const AUDITOR = [
  '---',
  '# Ask Finance before changing this.',
  'name: auditor',
  'description: Checks the books.',
  'tools: Read, Grep',
  'hooks: {}',
  'x-team: ledger',
  '---',
  'Count everything.',
  '',
].join('\n');

const files = { [IMPORTED]: AUDITOR, [BROKEN]: '---\ndescription: Mend me.\nmaxSteps: many\n---\nWork.\n' };

async function smallScreen(app: App) {
  await app.resize(900, 600);
  return agentsScreen(app);
}

test('the list gives the source, the warnings and the files that did not load, and is searched', async ({ open }) => {
  const app = await open({ files });
  const { list, row } = await smallScreen(app);
  await expect(list.getByRole('group', { name: 'From Claude Code' })).toContainText('auditor');
  await expect(row('auditor').getByRole('img', { name: '1 warning' })).toBeVisible();
  await expect(list.getByRole('group', { name: 'Did not load' })).toContainText('Line 3');
  await list.getByRole('searchbox').fill('BOOKS');
  await expect(list.getByRole('group').getByRole('button')).toHaveCount(1);
});

test('the form changes only what was changed', async ({ open }) => {
  const app = await open({ files });
  const { screen, row, field, save } = await smallScreen(app);
  await row('auditor').click();
  await expect(screen).toContainText('Muster ignores the field "hooks"');
  await expect(screen).toContainText('Muster does not use x-team');
  await field('Description').fill('For a moment.');
  await expect(screen.getByRole('status')).toContainText('Unsaved changes');
  await field('Description').fill('Checks the books.');
  await expect(screen.getByRole('status')).toHaveText('Saved');
  await field('Description').fill('Checks: the books, twice.');
  await screen.getByRole('combobox', { name: 'Models, best first' }).pressSequentially('high, low');
  await expectAccessible(app);
  await save();
  expect(app.read(IMPORTED)).toBe(
    AUDITOR.replace('Checks the books.', '"Checks: the books, twice."').replace('ledger', 'ledger\nmodel: [high, low]'),
  );
});

test('the form and the Markdown show one text', async ({ open }) => {
  const app = await open({ files });
  const { screen, row, field, editor } = await smallScreen(app);
  const raw = editor('Markdown');
  await row('auditor').click();
  await screen.getByRole('checkbox', { name: 'glob' }).check();
  await app.button('Markdown').click();
  await expect(raw).toContainText('tools: Read, Grep, Glob');
  await raw.press('ControlOrMeta+a');
  await raw.press('ArrowRight');
  await raw.pressSequentially('Then sum up.');
  await app.button('Form').click();
  await expect(field('Prompt')).toHaveValue('Count everything.\nThen sum up.');
  await field('Prompt').press('ControlOrMeta+s');
  await expect.poll(() => app.read(IMPORTED)).toMatch(/# Ask Finance[^]*Glob[^]*x-team: ledger[^]*Then sum up\./);
});

test('a file that did not load is mended, with its errors shown as one types', async ({ open }) => {
  const app = await open({ files });
  const { screen, list, row, editor, save } = await smallScreen(app);
  const raw = editor('Markdown');
  await row('broken.md').click();
  await expect(screen.getByRole('alert')).toContainText('Line 3: maxSteps must be a whole number');
  await expectAccessible(app);
  await raw.fill('---\ndescription: Mend me.\nmaxSteps: 3\ntoosl: read\n---\nWork.\n');
  await expect(screen.getByRole('alert')).toContainText('Line 4: "toosl" is not a field');
  await raw.fill('---\ndescription: Mend me.\nmaxSteps: 3\n---\nWork.\n');
  await expect(screen.getByRole('alert')).toBeHidden();
  await save();
  await expect(list.getByRole('group', { name: 'This project' })).toContainText('broken');
});

test('an outside edit is followed, and an unsaved one can be saved over it', async ({ open }) => {
  const app = await open({ files });
  const { screen, row, field } = await smallScreen(app);
  await row('auditor').click();
  await expect(field('Prompt')).toHaveValue('Count everything.');
  app.write(IMPORTED, AUDITOR.replace('Count everything.', 'Their version.'));
  await expect(field('Prompt')).toHaveValue('Their version.');

  await field('Prompt').fill('Mine again.');
  app.write(IMPORTED, AUDITOR);
  await app.button('Save mine over it').click();
  await expect.poll(() => app.read(IMPORTED)).toContain('Mine again.');

  await expect(screen.getByRole('status')).toHaveText('Saved');
});

test('no command reaches a file outside the library', async ({ open }) => {
  const app = await open();
  app.write('notes.md', 'Private.');
  const request = { project: app.project, path: join(app.project, 'notes.md'), text: 'x', fields: {}, version: '' };
  expect(await app.command('agents.read', request)).toEqual({ ok: true, value: null });
  expect(await app.command('agents.save', request)).toEqual({ ok: true, value: { saved: false, file: null } });
  for (const name of ['duplicate', 'trash', 'reveal', 'reset']) {
    expect(await app.command(`agents.${name}`, request)).toMatchObject({
      problem: { message: expect.stringContaining('not a file of the agent') },
    });
  }
  expect(app.read('notes.md')).toBe('Private.');
});

test('a skill that does not load shows its fault, and is listed as soon as it is mended', async ({ open }) => {
  const app = await open({ files: { '.agents/skills/torn/SKILL.md': '---\nname: torn\n' } });
  const { screen } = await smallScreen(app);
  const row = (group: string, name: string) => screen.getByRole('group', { name: group }).getByRole('button', { name });

  await screen.getByRole('tab', { name: 'Skills' }).click();
  await row('Did not load', 'torn').click();
  await expect(screen.getByRole('alert')).toContainText('The front matter is never closed');
  app.write('.agents/skills/torn/SKILL.md', '---\ndescription: Mended.\n---\nWhole again.\n');
  await expect(row('.agents, in this project', 'torn')).toBeVisible();
  await expect(screen.getByText('Whole again.')).toBeVisible();
  // The screen remembers its tab, and the file's other tests share it.
  await screen.getByRole('tab', { name: 'Agents' }).click();
});
