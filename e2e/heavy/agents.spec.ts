import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Locator } from '@playwright/test';
import { type App, expect, test } from '../app.ts';
import { expectAccessible } from '../helpers/accessible.ts';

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

function screenOf(app: App) {
  const screen = app.page.getByRole('dialog', { name: 'Agents' });
  const list = screen.getByRole('navigation');
  return {
    screen,
    list,
    row: (name: string) => list.getByRole('button').filter({ has: app.page.getByText(name, { exact: true }) }),
    field: (name: string) => screen.getByRole('textbox', { name, exact: true }),
    raw: screen.getByRole('textbox', { name: 'Markdown of the agent' }),
    save: async () => {
      await app.button('Save', screen).click();
      await expect(screen.getByRole('status')).toHaveText('Saved');
    },
  };
}

async function typeAtEnd(box: Locator, text: string): Promise<void> {
  await box.press('ControlOrMeta+a');
  await box.press('ArrowRight');
  await box.pressSequentially(text);
}

test('an agent goes through the form and the raw text whole, and no edit is lost', async ({ launch }) => {
  test.slow();
  const app = await launch({
    files: { [IMPORTED]: AUDITOR, [BROKEN]: '---\ndescription: Mend me.\nmaxSteps: many\n---\nWork.\n' },
  });
  const { page } = app;
  const { screen, list, row, field, raw, save } = screenOf(app);
  await app.resize(900, 600);
  await app.button('Agents').click();

  await test.step('the list gives the source, the warnings and the files that did not load', async () => {
    await expect(list.getByRole('group', { name: 'From Claude Code' })).toContainText('auditor');
    await expect(row('auditor').getByRole('img', { name: '1 warning' })).toBeVisible();
    await expect(list.getByRole('group', { name: 'Did not load' })).toContainText('Line 3');
    await list.getByRole('searchbox').fill('BOOKS');
    await expect(list.getByRole('group').getByRole('button')).toHaveCount(1);
    await list.getByRole('searchbox').clear();
  });

  await test.step('the form changes only what was changed', async () => {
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
      AUDITOR.replace('Checks the books.', '"Checks: the books, twice."').replace(
        'ledger',
        'ledger\nmodel: [high, low]',
      ),
    );
  });

  await test.step('the two views show one text', async () => {
    await screen.getByRole('checkbox', { name: 'glob' }).check();
    await app.button('Markdown').click();
    await expect(raw).toContainText('tools: Read, Grep, Glob');
    await typeAtEnd(raw, 'Then sum up.');
    await app.button('Form').click();
    await expect(field('Prompt')).toHaveValue('Count everything.\nThen sum up.');
    await field('Prompt').press('ControlOrMeta+s');
    await expect.poll(() => app.read(IMPORTED)).toMatch(/# Ask Finance[^]*Glob[^]*x-team: ledger[^]*Then sum up\./);
  });

  await test.step('an outside edit is followed, and offered beside an unsaved one', async () => {
    app.write(IMPORTED, AUDITOR);
    await expect(field('Prompt')).toHaveValue('Count everything.');
    await field('Prompt').fill('My version.');
    await page.keyboard.press('Escape');
    app.write(IMPORTED, AUDITOR.replace('Count everything.', 'Their version.'));
    await page.reload();
    await app.button('Agents').click();
    await row('auditor').click();
    await expect(screen.getByRole('group', { name: 'Outside edit' })).toContainText(/Their version\.[^]*My version\./);
    await expect(app.button('Save')).toBeDisabled();
    await expectAccessible(app);
    await app.button('Keep both').click();
    await expect(field('Name')).toHaveValue('auditor-copy');
    expect(app.read(IMPORTED)).toContain('Their version.');
    expect(readFileSync(join(app.home, 'agent/agents/auditor-copy.md'), 'utf8')).toMatch(/x-team[^]*My version\./);

    await row('auditor').click();
    await field('Prompt').fill('Mine again.');
    app.write(IMPORTED, AUDITOR);
    await app.button('Save mine over it').click();
    await expect.poll(() => app.read(IMPORTED)).toContain('Mine again.');

    await expect(screen.getByRole('status')).toHaveText('Saved');
    await field('Prompt').fill('Rescued.');
    rmSync(join(app.project, IMPORTED));
    await app.button('Save as a new agent').click();
    await expect(list.getByRole('group', { name: 'Yours' }).getByRole('button')).toHaveCount(2);
    expect(readFileSync(join(app.home, 'agent/agents/auditor.md'), 'utf8')).toContain('Rescued.');
  });

  await test.step('a file that did not load is mended, with its errors shown as one types', async () => {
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

  await test.step('a new agent never takes a name that is in use, and a built-in can be reset', async () => {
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

    await row('scout').click();
    await expect(field('Name')).toHaveValue('scout');
    const shipped = await field('Prompt').inputValue();
    await field('Prompt').fill('Changed.');
    await save();
    await app.button('Reset to the built-in').click();
    await app.button('Reset').click();
    await expect(field('Prompt')).toHaveValue(shipped);
  });

  await test.step('Delete leaves the file to the trash, and keeps it where there is none', async () => {
    const file = join(app.home, 'agent/agents/editor.md');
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

  await test.step('no command reaches a file outside the library', async () => {
    app.write('notes.md', 'Private.');
    const request = { project: app.project, path: join(app.project, 'notes.md'), text: 'x', fields: {}, version: '' };
    const ask = (name: string) => page.evaluate(`window.muster.call('agents.${name}', ${JSON.stringify(request)})`);
    expect(await ask('read')).toEqual({ ok: true, value: null });
    expect(await ask('save')).toEqual({ ok: true, value: { saved: false, file: null } });
    for (const name of ['duplicate', 'trash', 'reveal', 'reset']) {
      expect(await ask(name)).toMatchObject({
        problem: { message: expect.stringContaining('not a file of the agent') },
      });
    }
    expect(app.read('notes.md')).toBe('Private.');
  });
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
  const { row, field } = screenOf(app);
  await app.send('Make a poet');
  await expect(app.chat).toContainText('Made.');

  await app.button('Agents').click();
  await row('poet').click();
  await expect(field('Prompt')).toHaveValue('You write sonnets.');
  await app.button('Try this agent').click();
  await expect(app.composer).toBeFocused();
  await app.page.keyboard.type('about rain');
  await expect(app.composer).toHaveValue('@poet about rain');
  await app.page.keyboard.press('Enter');
  await expect(app.chat).toContainText('The poet said: Here are sonnets');

  const file = join(app.home, 'agent/agents/poet.md');
  writeFileSync(file, readFileSync(file, 'utf8').replace('sonnets', 'limericks'));
  await app.send('@poet about snow');
  await expect(app.chat).toContainText('The poet said: Here are limericks');

  await test.step('unsaved text outlasts a quit', async () => {
    await app.button('Agents').click();
    await field('Prompt').fill('You write haiku.');
    await app.restart();
    await app.button('Agents').click();
    await screenOf(app).row('poet').click();
    await expect(screenOf(app).field('Prompt')).toHaveValue('You write haiku.');
  });
});
