import { expect, test } from '../app.ts';
import { expectAccessible } from '../helpers/accessible.ts';

test('Settings lists the instructions with their faults, and its switch takes other products out', async ({
  launch,
}) => {
  const app = await launch({
    userFiles: { '.claude/CLAUDE.md': 'Call me Ann.', '.codex/AGENTS.md': 'Call me Ann.' },
    files: {
      'AGENTS.md': 'Use tabs. @docs/style.md @docs/gone.md',
      'CLAUDE.md': 'A twin.',
      'docs/style.md': 'Short lines.',
      'web/AGENTS.md': 'No floats.',
      '.cursor/rules/tests.mdc': '---\nglobs: *.test.ts\n---\nNo mocks.',
    },
  });
  await app.send('Hello');
  await expect(app.chat).toContainText('AGENTS.md: @docs/gone.md was not imported');
  await expect(app.chat).toContainText('Hello.');
  expect(app.server.requests[0]?.system).toMatch(/Call me Ann[^]*Use tabs[^]*Short lines/);

  const pane = await app.settings('Instructions');
  await expect(pane.getByRole('listitem')).toHaveText([
    /^~\/\.claude\/CLAUDE\.mdAlways/,
    /^~\/\.codex\/AGENTS\.mdNot used/,
    /^AGENTS\.mdAlways · Imports docs\/style\.md@docs\/gone\.md was not imported/,
    /^CLAUDE\.mdNot used\. AGENTS\.md takes its place/,
    /tests\.mdcFor \*\.test\.ts/,
    /^web\/AGENTS\.mdFor work in web\//,
  ]);
  await expectAccessible(app);
  await pane.getByRole('switch', { name: "Use other products' home folders" }).uncheck();
  await expect(pane.getByRole('listitem')).toHaveCount(4);
  await app.page.keyboard.press('Escape');
  await app.send('Again');
  await expect.poll(() => app.server.requests.length).toBe(2);
  expect(app.server.requests[1]?.system).not.toContain('Call me Ann');
});

test('what is saved is what was meant, or the box says why not', async ({ launch }) => {
  const app = await launch({ settings: { landing: { verifyCommand: 'npm test' } } });
  const { page } = app;
  const dialog = page.getByRole('dialog', { name: 'Settings' });
  const type = async (name: string, text: string) => {
    await dialog.getByRole('spinbutton', { name }).selectText();
    await page.keyboard.type(text);
  };

  await test.step('numbers and tiers', async () => {
    await app.settings('Advanced');
    await type('Dollars per turn', '0,50\n');
    await type('Compact at tokens', '100,000');
    await page.keyboard.press('ArrowUp');
    await dialog.getByRole('combobox', { name: 'Subagent model' }).selectOption('Low tier');
    await type('Dollars per subagent', '1,500');
    await expect
      .poll(() => app.savedSettings())
      .toMatchObject({ delegation: { budgetUsd: 0.5, model: 'low' }, context: { compactAtTokens: 100_001 } });
  });

  await test.step('Escape on a bad number', async () => {
    await page.keyboard.press('Escape');
    await expect(dialog.getByRole('alert')).toContainText('Write 1.5 or 1500');
    await page.keyboard.press('Escape');
    await expect(dialog).toBeHidden();
    await expect(page.getByText('Dollars per subagent: Not saved')).toBeVisible();
    expect(app.savedSettings().delegation).not.toHaveProperty('runBudgetUsd');
  });

  await test.step('no verify command in one project', async () => {
    const none = (await app.settings('Project')).getByRole('checkbox', { name: 'No verify command in this project' });
    await none.check();
    await expect
      .poll(() => app.savedSettings().projects)
      .toEqual({ [app.project]: { landing: { verifyCommand: null } } });
    await none.uncheck();
    await expect(dialog.getByRole('textbox', { name: 'Verify command' })).toHaveAttribute('placeholder', 'npm test');
  });

  await test.step('Escape in a form', async () => {
    await dialog.getByRole('tab', { name: 'Integrations' }).click();
    const key = dialog.getByRole('form', { name: 'Web search' }).getByLabel('API key');
    await key.fill('half a key');
    await app.button('Add server', dialog).click();
    await expect(app.button('Cancel', dialog)).toBeVisible();
    await page.keyboard.press('Escape');
    await expect(app.button('Cancel', dialog)).toBeHidden();
    await key.press('Escape');
    await expect(key).toHaveValue('half a key');
    await page.keyboard.press('Escape');
    await expect(dialog).toBeHidden();
  });
});
