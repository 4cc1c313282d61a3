import type { Locator } from '@playwright/test';
import { chooseFiles, textFile } from '../helpers/attaching.ts';
import { expect, test } from '../helpers/fixtures.ts';
import { delegate, heard, openCard, play, turn, write } from '../helpers/play.ts';
import { newChat, row } from '../helpers/sidebar.ts';
import { gate } from '../model-server/server.ts';

const paragraphs = (count: number) => Array.from({ length: count }, (_, at) => `Paragraph ${at + 1}.\n\n`).join('');
const topOf = async (element: Locator) => Math.round((await element.boundingBox())?.y ?? NaN);

/** Selects these words, which must be in the element's first text. */
function select(element: Locator, words: string): Promise<void> {
  return element.evaluate((holder, sought) => {
    const text = document.createTreeWalker(holder, NodeFilter.SHOW_TEXT).nextNode()!;
    const at = text.nodeValue!.indexOf(sought);
    getSelection()!.setBaseAndExtent(text, at, text, at + sought.length);
  }, words);
}

test('a reader keeps the place, the selection and an open fold while a reply grows and ends', async ({ open }) => {
  const chunk = (delta: object, finish?: string) => ({ choices: [{ index: 0, delta, finish_reason: finish }] });
  const unsent: string[] = [];
  let isOver = false;
  function* stream() {
    yield chunk({ reasoning_content: 'Let me think.' });
    yield chunk({ content: `${paragraphs(60)}The last one grows` });
    // oxlint-disable-next-line no-unmodified-loop-condition -- the test sets it between two chunks
    while (!isOver) yield chunk({ content: unsent.shift() ?? '' });
    yield* [chunk({}, 'stop'), '[DONE]'];
  }
  const app = await open({ script: () => ({ raw: stream(), chunkDelayMs: 20 }) });
  const { page, chat } = app;
  const selected = () => page.evaluate(() => String(getSelection()));
  await app.send('Tell me all');
  // The reply is one plain text until the Markdown renderer has loaded.
  await expect(chat.getByText('Paragraph 1.', { exact: true })).toBeAttached();

  await select(chat.getByText('The last one grows'), 'last one');
  unsent.push(' and **grows**');
  await expect(chat).toContainText('grows and grows');
  expect(await selected()).toBe('last one');

  await chat.getByText('Reasoning', { exact: true }).click();
  const read = chat.getByText('Paragraph 20.');
  await read.evaluate((paragraph) => paragraph.scrollIntoView({ block: 'center' }));
  await select(read, 'graph 20');
  const top = await topOf(read);
  unsent.push('\n\nThe end.');
  await expect(chat).toContainText('The end.');
  isOver = true;
  await expect(app.button('Copy the reply')).toBeAttached();
  await expect(app.button('Stop')).toBeHidden();
  expect([await selected(), await topOf(read)]).toEqual(['graph 20', top]);
  await expect(chat.getByRole('group', { name: 'Reasoning' })).toBeAttached();
});

test('a strategy stays on the phase in which text is selected, and its cards are named for their parts', async ({
  open,
}) => {
  const read = gate();
  const app = await open({
    script: ({ first }) => (first.startsWith('Research') ? { text: paragraphs(3), hold: read.promise } : 'A view.'),
  });
  await app.send('/collaborate Should we shard?');
  await expect(app.chat.getByText('Paragraph 3.', { exact: true })).toBeAttached();
  await select(app.chat.getByText('Paragraph 2.'), 'graph 2');
  read.open();
  await expect(app.chat).toContainText('Answered');
  expect(await app.page.evaluate(() => String(getSelection()))).toBe('graph 2');
  await app.panel('Subagents');
  await expect(app.card('analyst: Perspectives')).toBeVisible();
});

test('a conversation comes back with its scroll, open cards and caret', async ({ open }) => {
  const app = await open({
    settings: { delegation: { toolsets: ['read'] } },
    script: play({
      'Look around': [delegate('Read it all'), `${paragraphs(600)}Done: Look around`],
      'Read it all': [paragraphs(60)],
    }),
  });
  const { page, chat, composer } = app;
  await turn(app, 'Look around');
  const card = await openCard(app, 'Read it all');
  const places = [chat.getByText('Paragraph 500.'), card.getByText('Paragraph 30.')];
  for (const place of places) await place.evaluate((paragraph) => paragraph.scrollIntoView({ block: 'center' }));
  await composer.fill('one three');
  await composer.evaluate((box: HTMLTextAreaElement) => box.setSelectionRange(4, 4));
  const tops = await Promise.all(places.map(topOf));

  await newChat(app);
  const search = page.getByRole('searchbox', { name: 'Search conversations' });
  await row(app, 'Look around').click();
  await expect.poll(() => Promise.all(places.map(topOf))).toEqual(tops);
  await page.keyboard.type('two ');
  await expect(composer).toHaveValue('one two three');

  await newChat(app);
  await search.fill('Look around');
  await expect(page.getByRole('group', { name: 'Search results' }).getByRole('button')).toHaveCount(1);
  await search.press('Enter');
  await expect(chat).toBeVisible();
  await expect(composer).toHaveValue('one two three');
});

test('an approval shows only the changed line, and Edit can leave an attachment out', async ({ open }) => {
  const before = paragraphs(40);
  const app = await open({
    files: { 'long.txt': before },
    script: play({ 'Change one': [write('long.txt', before.replace('Paragraph 20.', 'Twenty.'))], 'Just talk': [] }),
  });
  await chooseFiles(app, [textFile('keep.txt', 'Kept words'), textFile('drop.txt', 'Dropped words')]);
  await expect(app.button('Remove drop.txt')).toBeVisible();
  await app.send('Change one');
  const approval = app.page.getByRole('region', { name: 'Approval' });
  await expect(approval.getByText(/^[−+] /)).toHaveText(['− Paragraph 20.', '+ Twenty.']);
  await app.button('No', approval).click();
  await expect(app.chat).toContainText(/declined.*Done: Change one/s);
  await expect(app.chat).not.toContainText('failed');

  await app.button('Edit and resend').click();
  await app.button('Remove drop.txt', app.chat).click();
  await app.page.getByRole('textbox', { name: 'Text to resend' }).fill('Just talk');
  await app.button('Resend').click();
  await expect(app.chat).toContainText('Done: Just talk');
  const sent = heard(app.server.requests.at(-1)!);
  expect([sent.includes('Kept words'), sent.includes('Dropped words')]).toEqual([true, false]);
});
