import type { App } from '../helpers/app.ts';
import { doubleClick, doubler, goes, shows } from '../helpers/double-press.ts';
import { expect, test } from '../helpers/fixtures.ts';
import {
  answered,
  change,
  delegate,
  endless,
  followUp,
  inBackground,
  openCard,
  play,
  requestsOf,
  shell,
  turn,
  write,
} from '../helpers/play.ts';
import { NO_TERMINAL } from '../helpers/settings.ts';

test.describe('a double click is one action', () => {
  const project = {
    settings: NO_TERMINAL,
    script: play({
      'Write a note': [delegate('Note it', 'List it')],
      'Note it': [write('note.txt', 'Noted\n')],
      'List it': [write('list.txt', 'Listed\n')],
      'Run some': [{ calls: ['touch one', 'mkdir two', 'rmdir two', 'rm one'].flatMap((line) => shell(line).calls) }],
      'Start one': [inBackground('Stream on')],
      'Stream on': [endless('So far'), endless('Further')],
      'Talk on': [endless('And so')],
    }),
  };

  test('on Land', async ({ open }) => {
    const app = await open(project);
    const { twice } = await doubler(app);
    await turn(app, 'Write a note');
    await app.panel('Changes');
    const button = (name: string) => app.button(name, change(app, 'Note it'));
    expect(await twice(button('Land'), shows(button('Undo')), { gap: 350 })).toEqual(['Land']);
    expect(app.read('note.txt')).toBe('Noted\n');
  });

  test('on Discard, Land after all, Undo and Redo', async ({ open }) => {
    const app = await open(project);
    const { twice } = await doubler(app);
    await turn(app, 'Write a note');
    await app.panel('Subagents');
    const button = (name: string) => app.button(name, app.card('List it'));
    expect(await twice(button('Discard'), shows(button('Land after all')), { second: 2 })).toEqual(['Discard']);
    expect(await twice(button('Land after all'), shows(button('Undo')))).toEqual(['Land after all']);
    expect(app.read('list.txt')).toBe('Listed\n');
    expect(await twice(button('Undo'), shows(button('Redo')))).toEqual(['Undo']);
    expect(app.read('list.txt')).toBeNull();
    expect(await twice(button('Redo'), shows(button('Undo')))).toEqual(['Redo']);
    expect(app.read('list.txt')).toBe('Listed\n');
  });

  test('on a row that another moves up to replace, and on Close', async ({ open }) => {
    const app = await open({
      settings: (given) => ({ projects: { [given.project]: { sandbox: { variables: ['ONE', 'TWO'] } } } }),
    });
    const { page } = app;
    const { twice } = await doubler(app);
    await app.settings('Project');
    expect(await twice(app.button('Remove ONE'), goes(app.button('Remove ONE')))).toEqual(['Remove ONE']);
    expect(await twice(app.button('Close'), goes(page.getByRole('dialog')))).toEqual(['Close']);
  });

  test('on Edit and Cancel', async ({ open }) => {
    const app = await open(project);
    const { twice } = await doubler(app);
    await turn(app, 'Write a note');
    await app.chat.getByText('Write a note', { exact: true }).hover();
    expect(await twice(app.button('Edit and resend'), shows(app.button('Resend')))).toEqual(['Edit and resend']);
    expect(await twice(app.button('Cancel'), goes(app.button('Resend')))).toEqual(['Cancel']);
  });

  test('where a dialog opens or closes under the pointer', async ({ open }) => {
    const app = await open(project);
    const { page } = app;
    const { twice } = await doubler(app);
    await turn(app, 'Write a note');
    await app.panel('Changes');
    await app.button('Land', change(app, 'Note it')).click();
    await expect(change(app, 'Note it')).toContainText('Landed');
    const dialog = page.getByRole('dialog');
    expect(await twice(app.button('Undo turn'), shows(dialog), { second: 2 })).toEqual(['Undo turn']);
    await expect(dialog).toBeVisible();
    expect(await twice(app.button('Undo turn', dialog), goes(dialog))).toEqual(['Undo turn']);
    expect(await twice(app.button('Redo turn'), shows(app.button('Undo turn')))).toEqual(['Redo turn']);
    await expect(dialog).toBeHidden();
    expect(app.read('note.txt')).toBe('Noted\n');
  });

  test('on each answer to an approval, with another command to come', async ({ open }) => {
    const app = await open(project);
    const { page } = app;
    const { twice } = await doubler(app);
    await app.send('Run some');
    const asks = (command: string) => shows(page.getByRole('region', { name: 'Approval' }).getByText(command));
    expect(await twice(app.button('Always in this project'), asks('mkdir two'))).toEqual(['Always in this project']);
    expect(await twice(app.button('Allow once'), asks('rmdir two'))).toEqual(['Allow once']);
    expect(await twice(app.button('No'), asks('rm one'))).toEqual(['No']);
    await app.button('No').click();
    await answered(app, 'Run some');
    expect(JSON.stringify(app.savedSettings())).not.toContain('mkdir');
  });

  test("on a card's Stop and Resume", async ({ open }) => {
    const app = await open(project);
    const { twice } = await doubler(app);
    await app.panel('Subagents');
    await app.send('Start one');
    const [stop, resume] = ['Stop subagent', 'Resume'].map((name) => app.button(name, app.card('Stream on')));
    await expect.poll(() => requestsOf(app, 'Stream on').length).toBe(1);
    expect(await twice(stop, shows(resume))).toEqual(['Stop subagent']);
    expect(await twice(resume, shows(stop))).toEqual(['Resume']);
    expect(await twice(app.button('Stop'), shows(resume))).toEqual(['Stop']);
  });

  test('on Send', async ({ open }) => {
    const app = await open(project);
    const { twice } = await doubler(app);
    await app.composer.fill('Talk on');
    expect(await twice(app.button('Send'), shows(app.button('Stop')))).toEqual(['Send']);
    await expect(app.chat).toContainText('And so');
  });
});

test.describe('a double click on work that waits is one action', () => {
  test.skip(process.platform === 'win32', 'The verify command is for a POSIX shell.');

  const project = {
    settings: { ...NO_TERMINAL, landing: { verifyCommand: 'grep Yes ready' } },
    files: { 'note.txt': 'Old\n', ready: 'Yes' },
    script: play({
      'Tidy up': [delegate('Reset it')],
      'Reset it': [write('note.txt', 'Old\n')],
      'Add a list': [write('list.txt', 'Listed\n')],
    }),
  };

  /** The subagent takes back the user's edit, so its work waits. The result finds a button of that work. */
  async function tidyUp(app: App) {
    app.write('note.txt', 'Mine\n');
    await turn(app, 'Tidy up');
    await app.panel('Changes');
    return (name: string) => app.button(name, change(app, 'Reset it'));
  }

  test('on Land all the same, and on Verify and land', async ({ open }) => {
    const app = await open(project);
    const button = await tidyUp(app);
    app.write('ready', 'No');
    await doubleClick(app, button('Land all the same'), shows(button('Verify and land')));
    expect(app.read('note.txt')).toBe('Mine\n');
    app.write('ready', 'Yes');
    await doubleClick(app, button('Verify and land'), shows(button('Undo')));
    expect(app.read('note.txt')).toBe('Old\n');
  });

  test("on a follow-up's Discard and Land", async ({ open }) => {
    const app = await open(project);
    const button = await tidyUp(app);
    await button('Land all the same').click();
    await expect(button('Undo')).toBeVisible();
    await followUp(await openCard(app, 'Reset it'), 'Add a list');
    await app.panel('Changes');
    await expect(change(app, 'Reset it')).toContainText(/Pending review.*Verify passed/);
    await expect(app.button('Stop')).toBeHidden();
    await doubleClick(app, button('Discard'), shows(button('Land the follow-up')));
    expect(app.read('list.txt')).toBeNull();
    await doubleClick(app, button('Land the follow-up'), goes(button('Land the follow-up')));
    await expect.poll(() => app.read('list.txt')).toBe('Listed\n');
  });
});

test('a toggle takes both clicks of a double click, and text is still selected by one', async ({ open }) => {
  const app = await open({
    settings: NO_TERMINAL,
    script: play({ 'Talk on': [delegate('Stream on')], 'Stream on': [] }),
  });
  const { page } = app;
  const { twice } = await doubler(app);
  await turn(app, 'Talk on');
  await app.panel('Subagents');
  const header = app.card('Stream on').locator('[aria-expanded]');
  expect(await twice(header, () => expect(header).toHaveAttribute('aria-expanded', 'true'))).toHaveLength(2);
  await app.chat.getByText('Talk on', { exact: true }).dblclick({ position: { x: 8, y: 8 } });
  expect(await page.evaluate(() => String(getSelection()).trim())).toBe('Talk');
});

test('a held or doubled key does not reach what gets the focus next', async ({ open }) => {
  const app = await open({ script: play({ Hello: [], 'Talk on': [endless('And so')] }) });
  const { page } = app;
  const { pressTwice } = await doubler(app);
  await turn(app, 'Hello');
  await app.send('Talk on');
  await expect(app.chat).toContainText('And so');
  const { keyboard } = page;
  await app.composer.fill('A draft');
  await app.button('Stop').focus();
  await keyboard.down('Enter');
  await expect(app.button('Stop')).toBeHidden();
  await keyboard.down('Enter');
  await keyboard.up('Enter');
  await expect(app.composer).toBeFocused();

  const retry = app.button('Retry this turn').nth(-2);
  for (const key of ['Space', 'Enter'] as const) {
    await retry.focus();
    expect(await pressTwice(key, () => expect(app.button('Cancel')).toBeFocused())).toEqual(['Retry this turn']);
    await keyboard.press('Escape');
    await expect(retry).toBeFocused();
  }
  await app.button('Side panel').focus();
  expect(await pressTwice('Enter', async () => {})).toEqual(['Side panel', 'Side panel']);
  await expect(app.composer).toHaveValue('A draft');
});
