import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { formOf } from '../../../src-shared/settings/form-of-provider';
import { harness, never } from '../testing/harness';
import { ProviderEditor } from './editor';
import { saveProvider, usesOf } from './uses';

const NO_KEYS = { get: () => null, save: async () => {}, remove: async () => {} };

test("a project's agent that names a model by its id alone depends on the provider, but not on its name", async () => {
  const h = await harness({}, { settings: { delegation: { model: 'local/scripted' } } });
  const folder = join(h.conversation.info().project, '.claude', 'agents');
  mkdirSync(folder, { recursive: true });
  for (const [name, model] of Object.entries({ bare: 'scripted', whole: 'local/big', other: 'localhost/big' })) {
    writeFileSync(join(folder, `${name}.md`), `---\nname: ${name}\ndescription: Saws.\nmodel: ${model}\n---\nSaw.\n`);
  }
  const named = (renaming: boolean) => usesOf(h.engine, 'local', renaming).agents.map(({ name }) => name);
  expect([named(false), named(true)]).toEqual([['bare', 'whole'], ['whole']]);
  expect(usesOf(h.engine, 'local', false).settings).toEqual(['Default model', 'Subagent model']);
});

test('a provider is not renamed under a chat that is at work', async () => {
  const h = await harness(() => ({ text: 'Working.', hold: never }));
  const { settings, fetch } = h.engine.services;
  await h.send('Hello');
  await h.server.waitFor(() => true);
  const form = { ...formOf(null, settings.current().providers['local']), id: 'local', name: 'shed' };
  const editor = new ProviderEditor(settings, NO_KEYS, fetch);
  await expect(saveProvider(h.engine, form, () => editor.save(form))).rejects.toThrow('at work');
  expect(Object.keys(settings.current().providers)).toEqual(['local']);
});
