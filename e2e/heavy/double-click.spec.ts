import { expect, test } from '../app.ts';
import { doubleClick, doubler, goes, shows } from '../helpers/double-press.ts';
import {
  answered,
  change,
  delegate,
  endless,
  inBackground,
  openCard,
  play,
  requestsOf,
  shell,
  turn,
  write,
} from '../play.ts';

test('a double click is one action, whatever takes the place of the button', async ({ launch }) => {
  const app = await launch({
    settings: ({ project }) => ({
      delegation: { toolsets: ['read', 'write'] },
      projects: { [project]: { sandbox: { variables: ['ONE', 'TWO'] } } },
    }),
    script: play({
      'Write a note': [delegate('Note it', 'List it')],
      'Note it': [write('note.txt', 'Noted\n')],
      'List it': [write('list.txt', 'Listed\n')],
      'Run some': [{ calls: ['touch one', 'mkdir two', 'rmdir two', 'rm one'].flatMap((line) => shell(line).calls) }],
      'Start one': [inBackground('Stream on')],
      'Stream on': [endless('So far'), endless('Further')],
      'Talk on': [endless('And so')],
    }),
  });
  const { page } = app;
  const { twice, pressTwice } = await doubler(app);

  await test.step('Land', async () => {
    await turn(app, 'Write a note');
    await app.panel('Changes');
    const button = (name: string) => app.button(name, change(app, 'Note it'));
    expect(await twice(button('Land'), shows(button('Undo')), { gap: 350 })).toEqual(['Land']);
    expect(app.read('note.txt')).toBe('Noted\n');
  });

  await test.step('Discard, Land after all, Undo and Redo', async () => {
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

  await test.step('rows that move up', async () => {
    await app.settings('Project');
    expect(await twice(app.button('Remove ONE'), goes(app.button('Remove ONE')))).toEqual(['Remove ONE']);
    expect(await twice(app.button('Close'), goes(page.getByRole('dialog')))).toEqual(['Close']);
  });

  await test.step('Edit and Cancel', async () => {
    await app.chat.getByText('Write a note', { exact: true }).hover();
    expect(await twice(app.button('Edit and resend'), shows(app.button('Resend')))).toEqual(['Edit and resend']);
    expect(await twice(app.button('Cancel'), goes(app.button('Resend')))).toEqual(['Cancel']);
  });

  await test.step('a dialog that opens or closes under the pointer', async () => {
    const dialog = page.getByRole('dialog');
    expect(await twice(app.button('Undo turn'), shows(dialog), { second: 2 })).toEqual(['Undo turn']);
    await expect(dialog).toBeVisible();
    expect(await twice(app.button('Undo turn', dialog), goes(dialog))).toEqual(['Undo turn']);
    expect(await twice(app.button('Redo turn'), shows(app.button('Undo turn')))).toEqual(['Redo turn']);
    await expect(dialog).toBeHidden();
    expect(app.read('note.txt')).toBe('Noted\n');
  });

  await test.step('each answer to an approval, with another command to come', async () => {
    await app.send('Run some');
    const asks = (command: string) => shows(page.getByRole('region', { name: 'Approval' }).getByText(command));
    expect(await twice(app.button('Always in this project'), asks('mkdir two'))).toEqual(['Always in this project']);
    expect(await twice(app.button('Allow once'), asks('rmdir two'))).toEqual(['Allow once']);
    expect(await twice(app.button('No'), asks('rm one'))).toEqual(['No']);
    await app.button('No').click();
    await answered(app, 'Run some');
    expect(JSON.stringify(app.savedSettings())).not.toContain('mkdir');
  });

  await test.step("a card's Stop and Resume", async () => {
    await app.send('Start one');
    const [stop, resume] = ['Stop subagent', 'Resume'].map((name) => app.button(name, app.card('Stream on')));
    await expect.poll(() => requestsOf(app, 'Stream on').length).toBe(1);
    expect(await twice(stop, shows(resume))).toEqual(['Stop subagent']);
    expect(await twice(resume, shows(stop))).toEqual(['Resume']);
    expect(await twice(app.button('Stop'), shows(resume))).toEqual(['Stop']);
  });

  await test.step('Send', async () => {
    await app.composer.fill('Talk on');
    expect(await twice(app.button('Send'), shows(app.button('Stop')))).toEqual(['Send']);
    await expect(app.chat).toContainText('And so');
  });

  await test.step('a held or doubled key does not reach what gets the focus next', async () => {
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

  await test.step('a toggle takes both clicks, and text is still selected', async () => {
    const header = app.card('Stream on').locator('[aria-expanded]');
    expect(await twice(header, () => expect(header).toHaveAttribute('aria-expanded', 'true'))).toHaveLength(2);
    await app.chat.getByText('Talk on').dblclick({ position: { x: 8, y: 8 } });
    expect(await page.evaluate(() => String(getSelection()).trim())).toBe('Talk');
  });
});

test('a double click on work that waits is one action', async ({ launch }) => {
  test.skip(process.platform === 'win32', 'The verify command is for a POSIX shell.');
  const app = await launch({
    settings: { delegation: { toolsets: ['read', 'write'] }, landing: { verifyCommand: 'grep Yes ready' } },
    files: { 'note.txt': 'Old\n', ready: 'Yes' },
    script: play({
      'Tidy up': [delegate('Reset it')],
      'Reset it': [write('note.txt', 'Old\n')],
      'Add a list': [write('list.txt', 'Listed\n')],
    }),
  });
  app.write('note.txt', 'Mine\n');
  await turn(app, 'Tidy up');
  await app.panel('Changes');
  const button = (name: string) => app.button(name, change(app, 'Reset it'));

  app.write('ready', 'No');
  await doubleClick(app, button('Land all the same'), shows(button('Verify and land')));
  expect(app.read('note.txt')).toBe('Mine\n');
  app.write('ready', 'Yes');
  await doubleClick(app, button('Verify and land'), shows(button('Undo')));
  expect(app.read('note.txt')).toBe('Old\n');

  const card = await openCard(app, 'Reset it');
  await card.getByRole('textbox', { name: 'Follow up' }).fill('Add a list');
  await app.page.keyboard.press('Enter');
  await app.panel('Changes');
  await expect(change(app, 'Reset it')).toContainText(/Pending review.*Verify passed/);
  await expect(app.button('Stop')).toBeHidden();
  await doubleClick(app, button('Discard'), shows(button('Land the follow-up')));
  expect(app.read('list.txt')).toBeNull();
  await doubleClick(app, button('Land the follow-up'), goes(button('Land the follow-up')));
  await expect.poll(() => app.read('list.txt')).toBe('Listed\n');
});
