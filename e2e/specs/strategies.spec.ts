import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Locator } from '@playwright/test';
import { expectAccessible } from '../helpers/accessible.ts';
import type { App } from '../helpers/app.ts';
import { doubleClick, goes } from '../helpers/double-press.ts';
import { expect, test } from '../helpers/fixtures.ts';
import { type Answer, gate, type ModelRequest } from '../model-server/server.ts';

/** By the first word of a role's instruction. */
const PARTS: Record<string, string> = {
  Research: 'research',
  Answer: 'view',
  Split: 'split',
  Take: 'round',
  Choose: 'choice',
  Write: 'answer',
};
const DOWN = { status: 400, error: 'the model is down' };

function partOf({ system, first }: ModelRequest): string {
  return `${/^I am (\w+)/.exec(system)?.[1] ?? 'main'} ${PARTS[first.split(' ')[0]] ?? 'reply'}`;
}

/** Has each role name itself in its prompt. What is put in the map replaces the usual answer of that part. */
function cast(app: App): Map<string, Answer> {
  for (const name of ['researcher', 'analyst', 'visionary', 'coordinator', 'reviewer']) {
    writeFileSync(join(app.home, 'agent/agents', `${name}.md`), `---\ndescription: A role.\n---\nI am ${name}`);
  }
  const answers = new Map<string, Answer>();
  app.server.script = (request) => answers.get(partOf(request)) ?? `The ${partOf(request)} is **ready**.`;
  return answers;
}

const group = (within: Locator, name: string) => within.getByRole('group', { name, exact: true });
const phase = (block: Locator, name: string) =>
  block.getByRole('list', { name: 'Phases' }).getByRole('button', { name });

test.describe('Collaborate', () => {
  test('shows live columns in a small window, and ends with one answer that can be copied', async ({ open }) => {
    const app = await open();
    const answers = cast(app);
    await app.resize(900, 600);
    const finish = gate();
    answers.set('analyst view', { text: 'Sharding costs a lot', hold: finish.promise });
    answers.set('visionary view', { text: 'Archive the old orders', hold: finish.promise });
    await app.send('/collaborate Shard?');
    const block = group(app.chat, 'Collaborate: Shard?');
    await expect(group(block, 'analyst')).toContainText(/Running.*Sharding costs a lot/);
    await expect(group(block, 'visionary')).toContainText(/Running.*Archive the old orders/);
    await expect(phase(block, 'Research')).toContainText('Completed');
    await expect(phase(block, 'Answer')).toBeDisabled();
    await expect(app.chat.getByRole('group', { name: /^Delegation to/ })).toHaveCount(0);
    await expectAccessible(app);

    finish.open();
    await expect(group(block, 'Outcome').locator('strong')).toHaveText('ready');
    await expect(app.chat.getByText('The coordinator answer is')).toHaveCount(1);
    await expect(app.chat).not.toContainText('Notes to the agent');
    await app.button('Copy the answer').click();
    await expect
      .poll(() => app.electron.evaluate(({ clipboard }) => clipboard.readText()))
      .toBe('The coordinator answer is **ready**.');
  });

  test('names a specialist that is missing, and its Retry has the answer written again', async ({ open }) => {
    const app = await open();
    const answers = cast(app);
    await app.resize(900, 600);
    answers.set('analyst view', DOWN);
    await app.send('/collaborate Cache?');
    const block = group(app.chat, 'Collaborate: Cache?');
    await expect(group(block, 'Outcome')).toContainText(
      /Partial answer.*analyst \(Perspectives\) is missing: .*model is down/,
    );
    await expectAccessible(app);
    answers.clear();
    const written = gate();
    answers.set('coordinator answer', { text: 'Cache it.', hold: written.promise });
    await doubleClick(app, app.button('Retry analyst'), goes(app.button('Retry analyst')));
    await expect(group(block, 'Earlier answer')).toContainText('The coordinator answer is ready.');
    await expect(block).toContainText('Cache it.');
    written.open();
    await expect(group(block, 'Outcome')).toHaveText('AnswerCache it.');
    await expect(block).toHaveCount(1);

    await app.page.getByRole('searchbox').fill('Cache it.');
    await app.page.getByRole('group', { name: 'Search results' }).getByRole('button').click();
    await expect(app.chat.locator('[aria-current=true]')).toContainText('Cache it.');
  });
});

test.describe('Council', () => {
  const CHOICE = JSON.stringify({ agents: ['reviewer', 'analyst', 'visionary'] });

  test('shows whom the main agent chose, and what each member said', async ({ open }) => {
    const app = await open();
    cast(app).set('main choice', CHOICE);
    await app.resize(900, 600);
    await app.send('/council Rewrite?');
    const block = group(app.chat, 'Council: Rewrite?');
    await expect(block.getByRole('status')).toHaveText('Answered');
    await phase(block, 'Choosing').click();
    await expect(block).toContainText('Chose reviewer, analyst, visionary.');
    await phase(block, 'Council 3/3').click();
    await expect(group(block, 'reviewer')).toContainText('The reviewer view is ready.');
  });

  test("shows the members' texts when the answer fails, and the answer can be retried", async ({ open }) => {
    const app = await open();
    const answers = cast(app).set('main choice', CHOICE);
    await app.resize(900, 600);
    answers.set('coordinator answer', DOWN);
    await app.send('/council Hire?');
    const block = group(app.chat, 'Council: Hire?');
    await expect(group(block, 'Outcome')).toContainText(/No answer was written.*coordinator \(Answer\) is missing/);
    for (const name of ['reviewer', 'analyst', 'visionary']) {
      await expect(group(block, name)).toContainText(`The ${name} view is ready.`);
    }
    answers.set('coordinator answer', 'Hire two.');
    await app.button('Retry coordinator').click();
    await expect(group(block, 'Outcome')).toHaveText('AnswerHire two.');
  });
});

test.describe('Debate', () => {
  const project = {
    server: { models: ['scripted', 'sharp'] },
    settings: { debate: { maxRounds: 3, timeLimitSeconds: 900, models: { analyst: 'local/sharp' } } },
  };

  test('has settings for its rounds, its time and the model of each role', async ({ open }) => {
    const app = await open({ server: project.server });
    const { page } = app;
    const section = (await app.settings('Advanced')).getByRole('region', { name: 'Debate' });
    await section.getByLabel('Model for the visionary').selectOption('local/sharp');
    await section.getByLabel('Model for the analyst').selectOption('local/sharp');
    await section.getByLabel('Model for the visionary').selectOption('As for any subagent');
    await section.getByLabel('Maximum rounds').fill('3');
    await section.getByLabel('Time limit in seconds').fill('900');
    await page.keyboard.press('Escape');
    await expect
      .poll(() => app.savedSettings().debate)
      .toEqual({ maxRounds: 3, timeLimitSeconds: 900, models: { analyst: 'local/sharp' } });
  });

  test("takes up the user's point in the next round, and ends early when nobody objects", async ({ open }) => {
    const app = await open(project);
    const { page, server } = app;
    const answers = cast(app);
    const finish = gate();
    answers.set('analyst round', { text: 'I object to the visionary', hold: finish.promise });
    await app.send('/debate Monorepo?');
    const block = group(app.chat, 'Debate: Monorepo?');
    await expect(group(block, 'analyst')).toContainText(/sharp.*I object to the visionary/);
    await expect(phase(block, 'Round 1')).toContainText('2/3');
    const stop = await app.button('Stop').elementHandle();
    await block.getByRole('textbox', { name: 'Add a point' }).fill('We are <b>three</b> people');
    await app.button('Add a point').click();
    await expect(block).toContainText('to be taken up next: We are <b>three</b> people');

    await app.button('Open larger').click();
    const large = page.getByRole('dialog', { name: 'Debate: Monorepo?' });
    await expect(group(large, 'Round 1')).toContainText('I object to the visionary');
    await expectAccessible(app);

    const answer = gate();
    for (const name of ['researcher', 'analyst', 'visionary']) answers.set(`${name} round`, 'NO NEW OBJECTIONS');
    answers.set('coordinator answer', { text: 'Keep one repository.', hold: answer.promise });
    finish.open();
    await expect(group(large, 'Round 2')).toContainText('Your point: We are <b>three</b> people');
    await expect(group(large, 'Answer')).toContainText('Keep one repository.');
    expect(server.requests.findLast((request) => partOf(request) === 'visionary round')?.first).toContain('three');
    // It is the same element, so it has not been away between two phases.
    expect(await stop?.evaluate((button) => button.isConnected)).toBe(true);
    await expect(large.getByRole('textbox')).toBeHidden();

    answer.open();
    await expect(group(large, 'Outcome')).toContainText(/after round 2: nobody had a new objection.*Keep one/);
    await page.keyboard.press('Escape');
    await expect(app.button('Stop')).toBeHidden();
  });

  test('goes on without a role that fails, and says so', async ({ open }) => {
    const app = await open(project);
    const answers = cast(app).set('coordinator answer', 'Keep one repository.');
    answers.set('visionary view', DOWN);
    await app.send('/debate Rust?');
    const block = group(app.chat, 'Debate: Rust?');
    await expect(group(block, 'Outcome')).toContainText(/Partial answer.*visionary \(Analysis\) is missing.*Keep one/);
    await expect(phase(block, 'Round 1')).toContainText('2/2');
  });

  test('keeps what was said after Stop, and a point that was not sent', async ({ open }) => {
    const app = await open(project);
    const { page } = app;
    const answers = cast(app);
    answers.set('visionary view', { text: 'Half a thought', hold: gate().promise });
    await app.send('/debate Go?');
    const block = group(app.chat, 'Debate: Go?');
    await expect(group(block, 'visionary')).toContainText('Half a thought');
    await expect(phase(block, 'Analysis')).toContainText('2/3');
    await block.getByRole('textbox').fill('Mind the budget');
    await app.button('Stop').click();
    await expect(group(block, 'Outcome')).toContainText('Stopped by the user.');
    await app.button('Debate over: use as a message').click();
    await expect(app.composer).toHaveValue('Mind the budget');

    await page.reload();
    await expect(group(block, 'analyst')).toContainText('The analyst view is ready.');
    await expect(group(block, 'visionary')).toContainText('Half a thought');
  });
});
