import { mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { expectAccessible } from '../helpers/accessible.ts';
import { expect, test } from '../helpers/fixtures.ts';
import { answered, call, delegate, play, shell, write } from '../helpers/play.ts';
import { gate } from '../model-server/server.ts';
import { smallAgent, smallAgentAsCodex } from '../outside/provider.ts';

let user: string;
test.beforeAll(() => (user = realpathSync(mkdtempSync(join(tmpdir(), 'muster-agents-')))));
test.afterAll(() => rmSync(user, { recursive: true, force: true, maxRetries: 5 }));

const plan = (second: string) =>
  call('plan', {
    entries: [
      { content: 'Read the shop', status: 'completed' },
      { content: 'Write the note', status: second },
    ],
  });

test('a newcomer with no key signs in to an installed agent, and chats with it', async ({ prepare }) => {
  const app = await prepare({
    script: play({ Hi: [plan('in_progress'), plan('completed')] }),
    settings: { providers: undefined, model: undefined },
    env: { HOME: user, PATH: [join(user, 'bin'), process.env.PATH].join(delimiter) },
  });
  smallAgentAsCodex(app.server.url, user);
  await app.start();
  await app.resize(900, 600);
  const { page } = app;
  await app.button('Use Codex').click();
  const codex = page.getByRole('group', { name: 'Codex' });
  await expect(codex.getByRole('status')).toContainText('Codex is not signed in');
  await app.button('Copy the command that signs in to Codex').click();
  await expect.poll(() => app.electron.evaluate(({ clipboard }) => clipboard.readText())).toBe('codex-acp cli login');
  await expectAccessible(app);

  writeFileSync(join(user, '.codex', 'auth.json'), '{}');
  await app.button('Check again', codex).click();
  await app.button('Model: codex').click();
  await expect(page.getByRole('option', { name: 'Codex · large' })).toBeVisible();
  await page.keyboard.press('Escape');
  expect(app.server.requests).toEqual([]);

  await app.send('Hi');
  await answered(app, 'Hi');
  await app.chat.getByText('Codex 1.2.3 is the main agent').click();
  await expect(app.chat.getByRole('list', { name: 'What is weaker with Codex' })).toContainText('You are asked only');
  await expect(app.chat.getByText('Checklist:')).toHaveText('Checklist: 2 of 2 done');
  await expect(page.getByRole('meter', { name: 'Context used' })).toHaveAttribute('title', /of 200K tokens/);
  await expectAccessible(app);
});

test('an agent that is added in Settings competes with a model, and its card says whose work it is', async ({
  open,
}) => {
  const finish = gate();
  const app = await open({
    script: play({
      Compete: [delegate({ goal: 'Write a note', models: ['small', 'local/scripted'] })],
      'Write a note': [
        ({ tools }) => (tools.includes('glob') ? shell('true') : plan('in_progress')),
        write('note.md', 'Hello\n'),
        shell('cat note.md'),
        { text: 'It is written.', hold: finish.promise },
      ],
      'Rank these': [
        ({ first }) => JSON.stringify({ ranking: [...first.matchAll(/## Attempt (\S+)/g)].map(([, id]) => id) }),
      ],
    }),
    settings: { mode: 'run-it-yourself' },
  });
  const { page } = app;
  const { command, args, stateDirs } = smallAgent(app.server.url, user);
  const pane = await app.settings('Models');
  await app.button('Add an agent', pane).click();
  const form = pane.getByRole('form', { name: 'Another agent' });
  await form.getByLabel('Name').fill('small');
  await form.getByLabel('Command').fill('no-such-agent');
  await form.getByLabel('Arguments').fill(args.join('\n'));
  await form.getByLabel('State folders').fill(stateDirs.join('\n'));
  await app.button('Test and save', form).click();
  await expect(form.getByRole('alert')).toContainText('no-such-agent was not found');
  await form.getByLabel('Command').fill(command);
  await app.button('Test and save', form).click();
  await expect(pane.getByRole('group', { name: 'small' }).getByRole('status')).toContainText('small 1.2.3 starts');
  await page.getByRole('dialog').press('Escape');

  await app.send('Compete');
  const panel = await app.panel('Subagents');
  const card = app.card('Write a note').filter({ hasText: 'Attempt 1' });
  await expect(card.getByRole('img', { name: 'Checklist: 1 of 2 done' })).toBeVisible();
  await expect(card.getByRole('img', { name: 'weaker promise' })).toBeVisible();
  await expect(app.card('Write a note').filter({ hasText: 'Attempt 2' })).toContainText('local/scripted');
  await card.getByRole('button', { expanded: false }).first().click();
  await expect(card).toContainText('small 1.2.3');
  await expect(card).toContainText('Not known yet');
  await expect(card.getByRole('list', { name: 'What is weaker with small' })).toContainText('budget');
  await expect(panel).not.toContainText('$0.00');
  await expectAccessible(app);

  finish.open();
  await answered(app, 'Compete');
  await expect(card).toContainText('$0.25');
  expect(app.read('note.md')).toBe('Hello\n');
  await app
    .button('Compare', await app.panel('Changes'))
    .first()
    .click();
  await expect(page.getByRole('region', { name: 'Attempt 1' })).toContainText('small');
  await expect(page.getByRole('region', { name: 'Attempt 2' })).toContainText('local/scripted');
  await page.keyboard.press('Escape');
});
