import { expect, test } from 'vitest';
import { pdf } from '../testing/documents';
import { workbench } from '../testing/workbench';

test.each(['a.pdf', 'a.bak'])('an uncompressed PDF named %s is neither replaced nor edited', async (path) => {
  const { call, bytes } = workbench({ [path]: pdf(['Total']) });
  await expect(call('write_file', { path, content: 'text' })).rejects.toThrow('is a binary file');
  await expect(call('edit_file', { path, oldText: 'Total', newText: 'Sum' })).rejects.toThrow('is a binary file');
  expect(bytes(path)).toEqual(pdf(['Total']));
});

test.each(['a.pdf', 'a.docx', 'a.xlsx', 'a.png'])('an empty %s is an error', async (path) => {
  await expect(workbench({ [path]: '' }).call('read_file', { path })).rejects.toThrow('it is empty (0 bytes)');
});

test.each(['GIF89a is a format', 'RIFF or WEBP', '%PDF-1.7 is a header'])(
  'notes that say "%s" are text',
  async (notes) => {
    const { text } = workbench({ 'a.txt': notes });
    expect(await text('read_file', { path: 'a.txt' })).toBe(`1\t${notes}`);
    expect(await text('write_file', { path: 'a.txt', content: 'new' })).toContain('Replaced');
  },
);
