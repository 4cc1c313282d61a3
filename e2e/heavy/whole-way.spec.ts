import { chmodSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { startForge } from '../forge/forge.ts';
import { checkRun, comment, thread } from '../forge/github.ts';
import { expectAccessible } from '../helpers/accessible.ts';
import type { App } from '../helpers/app.ts';
import { chooseBranch } from '../helpers/branches.ts';
import { expect, test } from '../helpers/fixtures.ts';
import { answered, call, heard, latestOf, play, turn, write } from '../helpers/play.ts';
import { review as reviewOf } from '../helpers/review-screen.ts';
import { NO_TERMINAL } from '../helpers/settings.ts';

const tax = (rate: string) => `export const rate = ${rate};\n`;
const PULL_REQUEST = { 'Draft the pull request': ['Charge tax\n\nOrders now carry tax.'] };

function signAs(app: App): void {
  app.git('config', 'user.name', 'Shop Owner');
  app.git('config', 'user.email', 'owner@example.com');
}

async function commit(app: App): Promise<void> {
  await app.button('Commit').click();
  await expect(app.page.getByRole('dialog', { name: 'Commit' })).toBeHidden();
}

test('from a plan on a new branch to a pull request, and from its failed check to the fix', async ({ prepare }) => {
  await using forge = await startForge();
  const tasks = ['Charge tax', 'Add a banner', 'Rewrite the till'].map((goal) => ({ goal }));
  const app = await prepare({
    env: forge.env,
    settings: { ...NO_TERMINAL, landing: { verifyCommand: 'test -f README.md' } },
    script: play({
      'Add tax': [call('propose_plan', { summary: 'Tax, and a word about it.', tasks })],
      'Charge tax': [write('tax.js', tax('20')), 'The rate is in tax.js.'],
      'Add a banner': [write('banner.txt', 'Prices include tax\n'), write('notes.txt', 'Scratch\n')],
      'Comment: As a fraction': [write('tax.js', tax('0.2')), 'The rate is a fraction, in tax.js.'],
      'Asked: Charge tax': ['Charge tax on orders'],
      'Asked: Add a banner': ['Say that prices include tax'],
      'A check of pull request #12 failed': [write('tax.js', tax('0.21'))],
      'Asked: A check of pull request': ['Correct the rate'],
      'Address this comment': [],
      ...PULL_REQUEST,
    }),
  });
  signAs(app);
  forge.addTo(app.project);
  await app.start();
  const { keyboard } = app.page;

  await test.step('plan', async () => {
    await chooseBranch(app, 'tax');
    await app.page.getByRole('switch', { name: 'Plan first' }).click();
    await app.send('Add tax');
    await app.button('Drop task 3').click();
    await app.button('Approve and start').click();
    await answered(app, 'Add tax');
    await app.page.getByRole('switch', { name: 'Plan first' }).click();
    expect(latestOf(app, 'Rewrite the till')).toBeUndefined();
  });

  await test.step('review, comment, and land all but one file', async () => {
    await app.button('Review changes').click();
    const review = app.page.getByRole('dialog', { name: 'Review' });
    const show = (goal: string) => review.getByRole('treeitem', { name: goal }).click();
    await show('Charge tax');
    await reviewOf(app).startComment('rate = 20');
    await review.getByRole('textbox', { name: 'Comment' }).fill('As a fraction');
    await keyboard.press('Enter');
    await app.button('Comments, 1 unsent').click();
    await app.button('Send comments').click();
    await expect(review.locator('[data-line]', { hasText: 'rate = 0.2' })).toBeVisible();
    await app.button('Land', review).click();
    await expect(app.button('Undo', review)).toBeVisible();
    await show('Add a banner');
    await review.getByRole('checkbox', { name: 'Select banner.txt' }).first().check();
    await app.button('Land selected').click();
    await expect(app.button('Land the rest')).toBeVisible();
    await app.button('Close the review').click();
  });

  const dialog = app.page.getByRole('dialog', { name: 'Push and pull request' });
  await test.step('commit, push and open the pull request', async () => {
    await app.button('Push changes').click();
    await expect(dialog).toContainText('2 changes that are not committed, and 1 change that has not landed');
    await app.button('Commit first…').click();
    await commit(app);
    await app.button('Push changes').click();
    await expect(dialog.getByRole('textbox', { name: 'Title' })).toHaveValue('Charge tax');
    await expectAccessible(app);
    await app.button('Push and open pull request').click();
    await expect(app.chat).toContainText('Opened pull request #12: Charge tax');
    expect(forge.git('log', '--format=%an: %s', 'main..tax').split('\n')).toEqual([
      'Shop Owner: Say that prices include tax',
      'Shop Owner: Charge tax on orders',
    ]);
    expect(forge.git('diff', '--name-only', 'main', 'tax')).toBe('banner.txt\ntax.js');
    const body = 'Orders now carry tax.\n\n**Verify:** `test -f README.md` passed when the last change landed.';
    expect(forge.github.pulls).toMatchObject([{ headRefName: 'tax', baseRefName: 'main', body }]);
  });

  await test.step('hand over a failure and a comment after a restart, and push the fix', async () => {
    const [pull] = forge.github.pulls;
    pull.checks = [checkRun('test', 'FAILURE', 1), checkRun('lint', 'SUCCESS', 2)];
    pull.threads = [thread('tax.js', 1, [comment('t1', 'reviewer', 'Is <b>this</b> the standard rate?')])];
    forge.github.logs[1] = 'expected 0.21\n##[error]Process completed with exit code 1.\n';
    await app.restart();
    const bar = app.page.getByRole('region', { name: 'Pull request' });
    await app.button('1 check failed · 1 comment', bar).click();
    const remark = bar.getByRole('listitem', { name: 'Comment by reviewer' });
    await expect(remark).toContainText('Is <b>this</b> the standard rate?');
    await expectAccessible(app);
    await app.button('Hand it to the agent', remark).click();
    await answered(app, 'Address this comment');
    await expect(remark).toContainText('Handed over');
    await app.button('Hand it to the agent', bar.getByRole('listitem', { name: 'CI / test' })).click();
    await app.button('Allow once').click();
    await answered(app, 'A check of pull request #12 failed');
    expect(heard(app.server.requests.at(-1))).toContain('expected 0.21');

    await app.button('Commit changes').click();
    await commit(app);
    pull.checks = [checkRun('test', null, 3)];
    await app.button('Push changes').click();
    await expect(app.page.getByText('This updates pull request #12.')).toBeVisible();
    await app.button('Push').click();
    await expect(bar).toContainText('1 check running');
    expect(forge.git('show', 'tax:tax.js')).toBe(tax('0.21').trim());
  });

  expect(forge.github.pulls).toHaveLength(1);
  expect([app.git('branch', '--show-current'), app.status(), app.read('tax.js')]).toEqual(['main\n', '', null]);
});

test("with no sign-in, a refused push keeps the text, and the second try opens the forge's page", async ({
  prepare,
}) => {
  await using forge = await startForge();
  const app = await prepare({
    env: { ...forge.env, GH_TOKEN: '' },
    settings: { mode: 'hands-off' },
    script: play({
      'Add tax': [write('tax.js', tax('0.2'))],
      'My pre-push hook failed': [],
      'Draft the pull request': [
        ({ first }) => `Charge tax\n\nOrders ${first.includes('Mend the test') ? 'are mended' : 'now carry tax'}.`,
      ],
    }),
  });
  await app.start();
  const opened = await app.electron.evaluateHandle(({ shell }) => {
    const links: string[] = [];
    shell.openExternal = async (url) => void links.push(url);
    return links;
  });
  await turn(app, 'Add tax');
  app.git('add', '.');
  app.git('commit', '--message=Charge tax');

  const dialog = app.page.getByRole('dialog', { name: 'Push and pull request' });
  await app.button('Push changes').click();
  await expect(dialog.getByRole('alert')).toContainText('This repository has no remote');
  app.git('switch', '--quiet', '--create', 'tax');
  app.git('branch', '--force', 'main', 'HEAD~');
  forge.addTo(app.project);
  const hook = join(app.project, '.git', 'hooks', 'pre-push');
  app.write(
    '.git/hooks/pre-push',
    '#!/bin/sh\nuntil test -e .git/go; do sleep 0.1; done\necho 1 test failed\nexit 1\n',
  );
  chmodSync(hook, 0o755);
  await app.button('Retry', dialog).click();
  await expect(dialog).toContainText('gh auth login');
  const title = dialog.getByRole('textbox', { name: 'Title' });
  await expect(title).toHaveValue('Charge tax');
  await title.fill('Tax & more');
  await app.button('Push and open the page').click();
  await expect(app.button('Stop pushing')).toBeVisible();
  await app.page.keyboard.press('Escape');
  await app.button('Push changes').click();
  await expect(app.button('Stop pushing')).toBeVisible();
  await app.page.keyboard.press('Escape');
  await expect(dialog).toBeHidden();
  app.write('.git/go', '');
  await expect(app.page.getByText('The push to tax failed')).toBeVisible();
  await app.button('Push changes').click();
  await expect(dialog.getByRole('group', { name: 'Output of git' })).toContainText('1 test failed');
  await app.button('Hand it to the agent').click();
  await answered(app, 'My pre-push hook failed');
  expect(heard(app.server.requests.at(-1))).toContain('1 test failed');
  expect(forge.branches()).toEqual(['main']);

  rmSync(hook);
  app.git('commit', '--allow-empty', '--message=Mend the test');
  await app.button('Push changes').click();
  await expect(dialog.getByRole('textbox', { name: 'Description' })).toHaveValue(/^Orders are mended/);
  await expect(title).toHaveValue('Tax & more');
  await app.button('Push and open the page').click();
  await expect(app.button('Copy the description')).toBeVisible();
  expect(await opened.jsonValue()).toEqual([
    expect.stringContaining('https://github.com/acme/shop/compare/main...tax?expand=1&title=Tax+%26+more&body=Orders'),
  ]);
  expect(forge.branches()).toEqual(['main', 'tax']);
});
