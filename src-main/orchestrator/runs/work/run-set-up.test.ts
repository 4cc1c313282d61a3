import { expect, test } from 'vitest';
import { delegates, harness, runs, textOf } from '../../testing/harness';

const main = [delegates([{ goal: 'a' }]), 'done'];

async function afterFirstStep(setup: string, files, first: string, second: string) {
  const h = await harness(
    { main, a: [runs(first), 'ok', runs(second), 'ok'] },
    { files, settings: { mode: 'work-along' } },
  );
  h.setProject('subagentTerminal', true);
  h.setProject('setupCommand', setup);
  await h.turn();
  return h;
}

/** The run takes its second step in a new worktree, where the set-up command runs again. */
async function landedAfterSecondStep(h) {
  await h.message('a', 'Go on');
  await h.land(['a']);
  return h.contents();
}

test("the run's edit outlasts a set-up command that writes the same file", async () => {
  const h = await afterFirstStep('echo made >made', { made: 'made\n' }, 'echo mine >>made', 'cp made copy');
  expect(await landedAfterSecondStep(h)).toEqual({ made: 'made\nmine\n', copy: 'made\nmine\n' });
});

test('code that is generated from the work lands, although the set-up command generates it first', async () => {
  const generate = 'for name in $(cat schema); do echo $name >$name.gen; done';
  const h = await afterFirstStep(generate, { schema: 'a\n', 'a.gen': 'a\n' }, 'echo b >>schema', generate);
  expect(await landedAfterSecondStep(h)).toEqual({ schema: 'a\nb\n', 'a.gen': 'a\n', 'b.gen': 'b\n' });
});

test('a lock file follows the manifest, even if the set-up command always rewrites it', async () => {
  const install = 'npm install --offline --package-lock-only --no-audit';
  const files = {
    'package.json': '{ "name": "app" }\n',
    'package-lock.json': '{ "lockfileVersion": 3, "packages": {} }\n',
    'dep/package.json': '{ "name": "dep", "version": "1.0.0" }\n',
  };
  const h = await afterFirstStep(install, files, 'npm pkg set dependencies.dep=file:dep', install);
  expect(h.run('a').change.files.map(({ path }) => path)).toEqual(['package.json']);
  await h.message('a', 'Go on');
  expect(h.run('a').change.files.map(({ path }) => path)).toEqual(['package-lock.json', 'package.json']);
  expect(textOf(h.requestsOf('a').at(-1))).toContain('before your work was put in your folder. package.json changed.');
});

test('what the set-up command writes for each worktree is new there, and does not land', async () => {
  const h = await afterFirstStep(
    'echo $$ $RANDOM >own; export OWN=$(cat own)',
    { f: 'f\n' },
    'echo >a',
    'grep -cx "$OWN" own >b',
  );
  expect(await landedAfterSecondStep(h)).toEqual({ f: 'f\n', a: '\n', b: '1\n' });
});

test('the run has what a changed set-up command writes, and that does not land', async () => {
  const h = await afterFirstStep('true', { f: 'f\n' }, 'echo mine >>f', 'cp new copy');
  h.setProject('setupCommand', 'echo new >new; echo f >f');
  expect(await landedAfterSecondStep(h)).toEqual({ f: 'f\nmine\n', copy: 'new\n' });
});

test('a conflict that is handed back keeps its markers, although the set-up command writes that file', async () => {
  const h = await afterFirstStep(
    'echo made >f',
    { f: 'made\n' },
    'echo mine >f',
    'cat f; printf "theirs\\nmine\\n" >f',
  );
  h.write({ f: 'theirs\n' });
  await h.land(['a']);
  expect(textOf(h.requestsOf('a').at(-1))).toMatch(/<<<<<<<.*\ntheirs\n.*\nmine\n>>>>>>>/s);
  expect(h.run('a').change.files).toMatchObject([{ path: 'f', additions: 1, deletions: 0 }]);
});

test('code that the run generates lands, even if the set-up command is new or always rewrites it', async () => {
  const generate = 'cp schema out.gen';
  const h = await afterFirstStep('false', { schema: 'a\n', 'out.gen': 'a\n' }, 'echo b >>schema', generate);
  h.setProject('setupCommand', generate);
  expect(await landedAfterSecondStep(h)).toEqual({ schema: 'a\nb\n', 'out.gen': 'a\nb\n' });
});

test("after a hand-back the run has the command's output for the user's newer files, and that does not land", async () => {
  const files = { f: 'f\n', schema: 'a\n', 's.sh': 'echo old\n' };
  const setup = 'chmod +x s.sh; cp schema out.gen';
  const h = await afterFirstStep(
    setup,
    files,
    'echo mine >f; echo "cat out.gen" >s.sh',
    'cp schema out.gen; { echo theirs; ./s.sh; } >f',
  );
  h.write({ f: 'theirs\n', schema: 'b\n' });
  await h.land(['a']);
  expect(h.run('a').change.files.map(({ path }) => path)).toEqual(['f', 's.sh']);
  expect(h.run('a').evidence.commands.at(-1).exitCode).toBe(0);
});

test("the run's own ignore rules and ignored files are as it left them", async () => {
  const first = 'printf "a.log\\nlocal\\n" >.gitignore; echo built >a.log; echo mine >local; git add -f local';
  const h = await afterFirstStep('true', { f: 'f\n' }, first, 'cat a.log local >copy; echo more >>a.log');
  h.setProject('setupCommand', 'echo made >local');
  expect(await landedAfterSecondStep(h)).toEqual({
    f: 'f\n',
    '.gitignore': 'a.log\nlocal\n',
    local: 'mine\n',
    copy: 'built\nmine\n',
  });
});

test('a kept worktree, whose work is saved nowhere else, is not set up again', async () => {
  const huge = 'dd if=/dev/null of=out.bin bs=1048576 seek=1100';
  const h = await afterFirstStep('echo made >made', { made: 'made\n' }, `echo mine >>made; ${huge}`, 'rm out.bin');
  expect(await landedAfterSecondStep(h)).toEqual({ made: 'made\nmine\n' });
  expect(textOf(h.requestsOf('a').at(-1))).toContain('set-up command was not run again');
});

test('the card shows the first command once the set-up command has ended', async () => {
  const h = await harness({ main, a: [runs('echo begun; sleep 1000')] });
  h.setProject('setupCommand', 'true');
  await h.send();
  await h.shown('a', 'begun');
  expect(h.run('a').activity).toContain('sleep 1000');
  await h.stop();
});
