import { expect, test } from 'vitest';
import { harness } from '../../testing/harness';
import { checkProject } from './project-check';

async function project(verifyCommand, { files = { '.gitignore': '.env\n' }, settings = {} } = {}) {
  const h = await harness({}, { files, settings: { landing: { verifyCommand }, ...settings } });
  return { ...h, check: (signal = new AbortController().signal) => checkProject(h.conversation, signal) };
}

test("it runs both commands on the user's uncommitted files, and leaves their folder alone", async () => {
  const h = await project('cat draft made');
  h.setProject('setupCommand', 'echo generated > made');
  h.write({ draft: 'unsaved\n' });
  expect(await h.check()).toMatchObject({ ok: true, output: expect.stringMatching(/unsaved\s+generated/) });
  expect(h.read('made')).toBeNull();
});

test('it names an ignored file that the workspace lacks, and passes once that is included', async () => {
  const h = await project('cat .env');
  h.write({ '.env': 'A=1\n' });
  expect(await h.check()).toMatchObject({ ok: false, differences: [{ include: ['.env'] }] });
  await h.conversation.project.folder().include(['.env']);
  expect((await h.check()).ok).toBe(true);
});

test('it names a network that is off, and dependencies that nobody has installed', async () => {
  const files = { 'package.json': '{"dependencies":{"left":"1"}}' };
  const h = await project('false', { files, settings: { sandbox: { network: false } } });
  expect((await h.check()).differences).toEqual([
    { message: expect.any(String), setup: expect.stringContaining('npm install') },
    { message: expect.stringContaining('no network') },
  ]);
});

test('it says which command is missing or failed', async () => {
  const h = await project(null);
  expect((await h.check()).summary).toContain('no verify command');
  h.set('landing.verifyCommand', 'tesst');
  expect((await h.check()).summary).toMatch(/tesst.*not found/);
  h.setProject('setupCommand', 'exit 3');
  expect((await h.check()).summary).toMatch(/set-up command.*exit code 3/);
});
