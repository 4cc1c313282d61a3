import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { docx, pdf, png } from '../../src-main/tools/testing/documents.ts';
import { expect, test } from '../app.ts';
import { expectAccessible } from '../helpers/accessible.ts';
import { call, delegate, play } from '../play.ts';

const seeing = ({ server }: { server: { url: string } }) => ({
  mode: 'hands-off',
  providers: { local: { kind: 'openai-compatible', baseUrl: server.url, models: { scripted: { images: true } } } },
});

test('documents are attached and read, and images and edits show in the chat and the log', async ({ launch }) => {
  const edits = [
    { oldText: 'one', newText: 'uno' },
    { oldText: 'two', newText: 'dos', replaceAll: true },
  ];
  const script = play({
    Review: [
      call('read_file', { path: 'terms.pdf' }),
      call('edit_file', { path: 'a.txt', edits }),
      delegate({ goal: 'Compare', images: ['chart.png'] }),
      call('read_file', { path: 'chart.png' }),
    ],
  });
  const app = await launch({
    script: (request) => (request.images.length ? 'I see it.' : script(request)),
    files: { 'a.txt': 'one two two\n' },
    settings: seeing,
  });
  const { page } = app;
  writeFileSync(join(app.project, 'terms.pdf'), pdf(['Net 30 days']));
  writeFileSync(join(app.project, 'chart.png'), png(40, 120, 200));
  await page.locator('input[type=file]').setInputFiles({ name: 'offer.docx', mimeType: '', buffer: docx('Total 42') });
  await expect(page.getByRole('list', { name: 'Attached files' })).toContainText('offer.docx');
  await app.send('Review');
  await expect(app.chat).toContainText('I see it.');
  expect(app.server.requests[0].first).toContain('Total 42');
  expect(app.server.requests[1].results[0]).toContain('Net 30 days');

  await app.chat.locator('summary', { hasText: /^Edit\s*a\.txt/ }).click();
  await expect(app.chat.getByRole('group', { name: 'The change' })).toContainText(/one[^]*every match[^]*dos/);
  await app.chat.locator('summary', { hasText: /^Read\s*chart\.png/ }).click();
  await expect(app.chat.getByRole('img', { name: 'chart.png' })).toHaveJSProperty('naturalWidth', 16);

  const log = await app.panel('Log');
  await log.locator('summary', { hasText: /From its parent: Compare/ }).click();
  await log.locator('summary', { hasText: /Result of read_file: chart\.png/ }).click();
  await expect(log.getByRole('img', { name: 'chart.png' })).toHaveCount(2);
  await expectAccessible(app);
  await log.getByRole('img', { name: 'chart.png' }).last().click();
  await expect(page.getByRole('dialog', { name: 'chart.png' }).getByRole('img', { name: 'chart.png' })).toBeVisible();
});
