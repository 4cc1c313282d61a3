import type { Locator } from '@playwright/test';
import { expectAccessible } from '../helpers/accessible.ts';
import type { App } from '../helpers/app.ts';
import { expect, test } from '../helpers/fixtures.ts';
import { MOODY, openIntegrations } from '../helpers/integrations.ts';
import { answered, call, delegate, latestOf, play, requestsOf, turn, write } from '../helpers/play.ts';
import { gate } from '../model-server/server.ts';

const settingsDialog = ({ page }: App) => page.getByRole('dialog', { name: 'Settings' });
const delegationSection = async (app: App) =>
  (await app.settings('Advanced')).getByRole('region', { name: 'Delegation' });

/** Types over what a number box holds. */
async function typeInto(app: App, name: string, text: string): Promise<void> {
  await settingsDialog(app).getByRole('spinbutton', { name }).selectText();
  await app.page.keyboard.type(text);
}

test('every pane is accessible, and Escape gives the focus back', async ({ open }) => {
  const app = await open();
  const { page } = app;
  for (const tab of ['General', 'Models', 'Project', 'Advanced'] as const) {
    await app.settings(tab);
    await expectAccessible(app);
    await page.keyboard.press('Escape');
    await expect(app.button('Settings')).toBeFocused();
  }
});

test.describe('what is entered', () => {
  test('is saved, and only that, even from a box that Escape leaves', async ({ open }) => {
    const app = await open();
    const { page } = app;
    const delegation = await delegationSection(app);
    await expect(delegation.getByRole('combobox', { name: 'Subagent model' })).toHaveValue('inherit');
    await delegation.getByRole('switch', { name: 'Enable delegation' }).uncheck();
    await delegation
      .getByRole('group', { name: 'Subagent toolsets' })
      .getByRole('checkbox', { name: 'terminal' })
      .uncheck();
    await delegation.getByRole('spinbutton', { name: 'Dollars per turn' }).fill('0.5');
    await delegation.getByRole('spinbutton', { name: 'Max spawn depth' }).fill('0');
    await page.keyboard.press('Enter');
    await expect(delegation.getByRole('alert')).toContainText('a whole number of 1 or more');
    await delegation.getByRole('spinbutton', { name: 'Max concurrent subagents' }).fill('12');
    await page.keyboard.press('Escape');

    await expect
      .poll(() => app.savedSettings().delegation)
      .toEqual({ enabled: false, toolsets: ['read', 'write', 'web', 'delegation'], maxConcurrent: 12, budgetUsd: 0.5 });
  });

  test('as dollars may begin with a point, and must be a number above 0', async ({ open }) => {
    const app = await open();
    const delegation = await delegationSection(app);
    await typeInto(app, 'Dollars per turn', '2\n');
    await expect.poll(() => app.savedSettings().delegation).toMatchObject({ budgetUsd: 2 });
    await typeInto(app, 'Dollars per turn', '.5\n');
    await expect.poll(() => app.savedSettings().delegation).toMatchObject({ budgetUsd: 0.5 });
    await delegation.getByRole('spinbutton', { name: 'Dollars per turn' }).clear();
    await typeInto(app, 'Dollars per turn', '-\n');
    await expect(delegation.getByRole('alert')).toContainText('a number above 0');
  });

  test('may have a decimal comma or a thousands separator, and a tier stands for a model', async ({ open }) => {
    const app = await open();
    await app.settings('Advanced');
    await typeInto(app, 'Dollars per turn', '0,50\n');
    await typeInto(app, 'Compact at tokens', '100,000');
    await app.page.keyboard.press('ArrowUp');
    await settingsDialog(app).getByRole('combobox', { name: 'Subagent model' }).selectOption('Low tier');
    await settingsDialog(app).getByRole('spinbutton', { name: 'Dollars per subagent' }).focus();
    await expect
      .poll(() => app.savedSettings())
      .toMatchObject({ delegation: { budgetUsd: 0.5, model: 'low' }, context: { compactAtTokens: 100_001 } });
  });

  test('with a comma that could mean either is not saved, and Escape says so before it closes', async ({ open }) => {
    const app = await open({ settings: { delegation: { budgetUsd: 0.5 } } });
    const { page } = app;
    const dialog = settingsDialog(app);
    await app.settings('Advanced');
    await typeInto(app, 'Dollars per subagent', '1,500');
    await page.keyboard.press('Escape');
    await expect(dialog.getByRole('alert')).toContainText('Write 1.5 or 1500');
    await page.keyboard.press('Escape');
    await expect(dialog).toBeHidden();
    await expect(page.getByText('Dollars per subagent: Not saved')).toBeVisible();
    expect(app.savedSettings().delegation).not.toHaveProperty('runBudgetUsd');
  });

  test('in a form outlasts an Escape, which leaves the form before it closes Settings', async ({ open }) => {
    const app = await open();
    const { page } = app;
    const dialog = settingsDialog(app);
    await app.settings('Integrations');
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

test.describe('a Delegation setting takes effect with no restart:', () => {
  const settings = { mode: 'hands-off' };

  async function set(app: App, saved: object, edit: (section: Locator) => Promise<unknown>): Promise<void> {
    await edit(await delegationSection(app));
    await app.page.keyboard.press('Escape');
    await expect.poll(() => app.savedSettings().delegation).toMatchObject(saved);
  }
  const setNumber = (app: App, name: string, key: string, value: number) =>
    set(app, { [key]: value }, (section) => section.getByRole('spinbutton', { name }).fill(String(value)));

  test('the cap, also for subagents that are queued already', async ({ open }) => {
    const finish = gate();
    const app = await open({
      settings,
      script: play({
        'Three at once': [delegate({ goal: 'Hold {item}', forEach: ['a', 'b', 'c'] })],
        'Hold ': [{ text: 'Held.', hold: finish.promise }],
      }),
    });
    await setNumber(app, 'Max concurrent subagents', 'maxConcurrent', 1);
    await app.send('Three at once');
    const panel = await app.panel('Subagents');
    await expect(panel).toContainText('1 running · 2 queued');
    await setNumber(app, 'Max concurrent subagents', 'maxConcurrent', 2);
    await expect(panel).toContainText('2 running · 1 queued');
    finish.open();
    await answered(app, 'Three at once');
    expect(latestOf(app, 'Hold a').model).toBe('scripted');
    expect(latestOf(app, 'Hold a').tools).toContain('write_file');
    expect(latestOf(app, 'Hold a').tools).not.toContain('subagent');
  });

  test('depth, model and toolsets', async ({ open }) => {
    const app = await open({
      settings,
      server: { models: ['scripted', 'small'] },
      script: play({
        Hello: [],
        'Once more': [delegate({ goal: 'Look round', model: 'local/scripted' })],
        'Look round': [write('sneaked.txt', 'x')],
      }),
    });
    await turn(app, 'Hello');
    await set(app, { maxDepth: 2, model: 'local/small', toolsets: ['read', 'web', 'delegation'] }, async (section) => {
      await section.getByRole('spinbutton', { name: 'Max spawn depth' }).fill('2');
      await section.getByRole('combobox', { name: 'Subagent model' }).selectOption('local/small');
      for (const name of ['write', 'terminal']) await section.getByRole('checkbox', { name }).uncheck();
    });
    await turn(app, 'Once more');
    const { model, tools, results } = latestOf(app, 'Look round');
    expect([model, latestOf(app, 'Hello').model]).toEqual(['small', 'scripted']);
    expect(tools).toContain('subagent');
    expect(tools).not.toContain('terminal');
    expect(results[0]).toContain('Refused: write_file');
  });

  test('a budget', async ({ open }) => {
    const read = (path: string) => ({ ...call('read_file', { path }), usage: { input: 600, output: 10 } });
    const app = await open({
      settings,
      script: play({
        'Spend freely': [delegate('Read it all')],
        'Read it all': [read('README.md'), read('./README.md'), read('././README.md')],
      }),
    });
    await setNumber(app, 'Tokens per turn', 'budgetTokens', 1000);
    await app.panel('Subagents');
    await turn(app, 'Spend freely');
    await expect(app.card('Read it all')).toContainText(/Failed.*the turn's budget of 1,?000 tokens/);
    expect(requestsOf(app, 'Read it all')).toHaveLength(2);
  });

  test('the switch that turns delegation off', async ({ open }) => {
    const app = await open({ settings, script: play({ Hello: [], 'Try to delegate': [delegate('Never start')] }) });
    await turn(app, 'Hello');
    await set(app, { enabled: false }, (section) =>
      section.getByRole('switch', { name: 'Enable delegation' }).uncheck(),
    );
    await turn(app, 'Try to delegate');
    expect(latestOf(app, 'Hello').tools.join()).not.toContain('subagent');
    expect(requestsOf(app, 'Never start')).toEqual([]);
  });
});

test('one project can go without the verify command that the others have', async ({ open }) => {
  const app = await open({ settings: { landing: { verifyCommand: 'npm test' } } });
  const dialog = settingsDialog(app);
  const none = (await app.settings('Project')).getByRole('checkbox', { name: 'No verify command in this project' });
  await none.check();
  await expect
    .poll(() => app.savedSettings().projects)
    .toEqual({ [app.project]: { landing: { verifyCommand: null } } });
  await none.uncheck();
  await expect(dialog.getByRole('textbox', { name: 'Verify command' })).toHaveAttribute('placeholder', 'npm test');
});

test('a path that has no effect is marked, with the reason', async ({ open }) => {
  const app = await open({});
  const paths = (await app.settings('Project')).getByRole('group', { name: 'Writable paths' });
  await paths.getByRole('textbox').fill(app.project);
  await paths.getByRole('textbox').press('Enter');
  await expect(paths).toContainText(/has no effect.*project's own folder/);
  await paths.getByRole('button', { name: `Remove ${app.project}` }).click();
  await expect(paths).not.toContainText('has no effect');
});

test('an MCP server that is pasted in serves the chat, and a tool that writes is asked about', async ({ open }) => {
  const app = await open({
    script: ({ last }) =>
      last.role === 'tool' ? `It says: ${last.text}` : call('mcp__tracker__save', { text: 'the note' }),
  });
  const { page } = app;
  const { pane, row } = await openIntegrations(app);
  await app.button('Paste JSON').click();
  await pane.getByLabel('JSON from').fill('{ "tracker": ');
  await app.button('Add').click();
  await expect(pane.getByRole('form', { name: 'Paste JSON' }).getByRole('alert')).toContainText('not a JSON object');
  const tracker = { command: 'node', args: [MOODY], cwd: app.home };
  await pane.getByLabel('JSON from').fill(JSON.stringify({ mcpServers: { tracker } }));
  await app.button('Add').click();
  await expect(row('tracker').getByRole('status')).toHaveText('Connected');
  await row('tracker').getByText('in the toolset mcp:tracker').click();
  await expect(row('tracker').getByRole('listitem').filter({ hasText: 'save' })).toContainText('writes');
  await app.button('Close').click();

  await app.send('Save it');
  await expect(page.getByRole('region', { name: 'Approval' })).toContainText('the note');
  await app.button('Allow once').click();
  await expect(app.chat).toContainText('It says: saved the note');
});
