import { chmodSync, existsSync, globSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { stubbornProcesses, writeFiles } from '../../terminals/testing/fixture';
import { CAN_START_SSHD, startSshd } from '../../workspaces/ssh/testing/sshd';
import { sessionsOn } from '../../workspaces/testing/ssh-workspace';
import { call, delegates, goalOf, harness, never, newChat, runs, textOf, writes } from '../testing/harness';

const SHORT_LEASE = { beatSeconds: 1, seconds: 6 };

async function onBox(script, { sshd = {}, box = {}, machines = ['box'], ...options } = {}) {
  const server = await startSshd(sshd);
  onTestFinished(() => server[Symbol.asyncDispose]());
  const app = await harness(script, options);
  app.set('machines.box', { ...server.settings, ...box });
  app.setProject('machines', machines);
  return { ...app, box: server };
}

/** A run has copied a secret on this computer, and will take its next step on the other machine. */
async function afterCopyingSecretHere() {
  const app = await onBox(
    {
      main: [delegates([{ goal: 'one' }]), 'done'],
      one: [runs('cp .env .env.test'), 'did', runs('ls -A | grep env'), 'did'],
    },
    { machines: ['local'], files: { '.gitignore': '.env*\n', '.worktreeinclude': '.env\n' } },
  );
  app.write({ '.env': 'KEY=made-up\n' });
  await app.turn();
  app.setProject('machines', ['box']);
  return app;
}

describe.runIf(CAN_START_SSHD)('subagents over SSH', () => {
  test('work there from the uncommitted files, are verified there, and land here', async () => {
    const app = await onBox({
      main: [delegates([{ goal: 'one' }]), 'done'],
      one: [writes('a.txt', 'a\n'), runs('cat a.txt draft.txt >both.txt; id -un >who.txt; git status --short'), 'did'],
    });
    app.write({ 'draft.txt': 'draft\n' });
    app.setProject('landing', { verifyCommand: 'test "$(id -un)" = worker' });
    await app.turn();
    expect(app.run('one')).toMatchObject({
      state: 'completed',
      machine: 'box',
      isolation: { kind: 'sandbox' },
      landing: { state: 'landed', verification: { outcome: 'passed', machine: 'box' } },
    });
    expect([app.read('both.txt'), app.read('who.txt')]).toEqual(['a\ndraft\n', 'worker\n']);
    expect(app.requestsOf('one').at(-1).messages.at(-1).text).toBe('?? a.txt\n?? both.txt\n?? who.txt\nExit code: 0');
    await app.engine.close();
    await expect.poll(() => app.box.processes()).toEqual([]);
  });

  test('fill the free places in order, and a waiting one takes the first that frees', async () => {
    const held = new Map(['a', 'b', 'c', 'd'].map((goal) => [goal, Promise.withResolvers<string>()]));
    const app = await onBox(
      {
        main: [delegates([...held.keys()].map((goal) => ({ goal }))), 'done'],
        '*': (request) => held.get(goalOf(request)).promise,
      },
      { machines: ['box', 'local'], box: { maxConcurrent: 2 }, settings: { delegation: { maxConcurrent: 1 } } },
    );
    await app.send();
    await Promise.all(['a', 'b', 'c'].map((goal) => app.requested(goal)));
    expect(app.all().map(({ state, machine }) => [state, machine])).toEqual([
      ['running', 'box'],
      ['running', 'box'],
      ['running', undefined],
      ['queued', undefined],
    ]);
    held.get('b').resolve('did');
    await app.requested('d');
    expect(app.run('d').machine).toBe('box');
    for (const { resolve } of held.values()) resolve('did');
    await app.conversation.idle();
  });

  test('that wait for a place take one on a machine that is added to the list meanwhile', async () => {
    const app = await onBox(
      { main: [delegates([{ goal: 'a' }, { goal: 'b' }]), 'done'], '*': () => never },
      { machines: ['local'], settings: { delegation: { maxConcurrent: 1 } } },
    );
    await app.send();
    await app.requested('a');
    app.setProject('machines', ['local', 'box']);
    await app.requested('b');
    expect(app.run('b').machine).toBe('box');
  });

  test('stay here if they only read, and send nothing to a machine that the project does not list', async () => {
    const app = await onBox({
      main: [delegates([{ goal: 'read', tools: ['read'] }]), 'done', delegates([{ goal: 'write' }]), 'done'],
      read: ['did'],
      write: [runs('echo >a'), 'did'],
    });
    await app.turn();
    app.setProject('machines', ['local']);
    await app.turn('again');
    expect(app.all().map(({ state, machine }) => [state, machine])).toEqual([
      ['completed', undefined],
      ['completed', undefined],
    ]);
    expect(app.box.connections).toBe(0);
  });

  test('pass over a machine that cannot be used and say so, and fail with the cause if there is no other', async () => {
    const app = await onBox(
      {
        main: [delegates([{ goal: 'one' }]), 'done', delegates([{ goal: 'one' }]), 'done'],
        one: [writes('a', ''), 'did'],
      },
      { machines: ['gone', 'box', 'local'] },
    );
    await app.box.refuse(true);
    await app.turn();
    expect(app.run('one')).toMatchObject({ state: 'completed', machine: undefined });
    expect(app.journal.all('warning').map(({ problem }) => problem.message)).toEqual([
      expect.stringMatching(/uses gone, but .* This ran on this computer/),
      expect.stringMatching(/^box cannot be used.*refused.* This ran on this computer/is),
    ]);
    app.setProject('machines', ['box']);
    await app.turn('again');
    expect(app.run('one')).toMatchObject({ state: 'failed', reason: expect.stringMatching(/^box cannot be used/) });
  });

  test('move on from a machine that answers, and then cannot make a workspace', async () => {
    const app = await onBox(
      {
        main: [delegates([{ goal: 'one' }]), 'done'],
        one: (request) => (/Exit code: 0/.test(textOf(request)) ? 'did' : runs('echo once >>a')),
      },
      { machines: ['box', 'local'] },
    );
    app.setProject('landing', { verifyCommand: 'true' });
    writeFiles(app.box.home, { '.cache/muster/projects': 'a file in the way' });
    for (const path of ['.cache', '.cache/muster']) chmodSync(join(app.box.home, path), 0o777);
    await app.turn();
    const { spans, landing } = app.run('one');
    expect(spans.map(({ machine }) => machine)).toEqual(['box', undefined]);
    expect([landing.verification.outcome, landing.verification.machine, app.read('a')]).toEqual([
      'passed',
      undefined,
      'once\n',
    ]);
    expect(app.journal.all('warning')[0].problem.message).toMatch(/^box could not take .* This ran on this computer/);
  });

  test('are not sent to a machine that is taken off the list while they wait for it, nor verified on one', async () => {
    const app = await onBox({
      main: [delegates([{ goal: 'one' }]), 'done'],
      one: (request) => (/Exit code: 0/.test(textOf(request)) ? 'did' : runs('echo >a')),
    });
    app.setProject('landing', { verifyCommand: 'true', verifyOn: 'box' });
    app.journal.listen(() => app.run('one')?.spans.length === 1 && app.box.freeze());
    await app.send();
    await app.until(() => app.run('one')?.machineWait);
    app.setProject('machines', ['local']);
    await app.until(() => app.run('one').spans.length === 2);
    app.box.thaw();
    await app.conversation.idle();
    expect(app.run('one')).toMatchObject({ machine: undefined, change: { files: [{ path: 'a' }] } });
    expect(app.run('one').landing.verification.reason).toContain("box is not among this project's machines");
    expect(globSync(`${app.box.home}/.cache/muster/**/readme.md`)).toEqual([]);
  });

  test('are verified once more if the machine is lost meanwhile, and do not answer for a link that set-up made', async () => {
    const app = await onBox(
      { main: [delegates([{ goal: 'one' }]), 'done'], one: [runs('echo >a'), 'did'] },
      { sshd: { sandbox: false } },
    );
    app.setProject('subagentTerminal', true);
    app.setProject('setupCommand', 'ln -s /bin/sh python');
    app.setProject('landing', { verifyCommand: 'mkdir ~/tried 2>/dev/null && sleep 1000; true' });
    await app.send();
    await expect.poll(() => existsSync(join(app.box.home, 'tried'))).toBe(true);
    await app.box.reboot();
    await app.conversation.idle();
    expect(app.run('one')).toMatchObject({
      state: 'completed',
      landing: { state: 'landed', verification: { outcome: 'passed' } },
    });
  });

  test('are not sent the ignored files that they wrote while they worked on this computer', async () => {
    const app = await afterCopyingSecretHere();
    await app.message('one', 'Go on');
    expect(app.run('one')).toMatchObject({
      machine: 'box',
      evidence: { commands: [{ exitCode: 0 }, { exitCode: 1 }] },
    });
  });

  test.each([true, false])('get secrets only if that is still allowed when the files leave: %s', async (isAllowed) => {
    const app = await afterCopyingSecretHere();
    app.setProject('sendsIncluded', true);
    {
      using _freezing = app.journal.listen(() => app.run('one').spans.length === 2 && app.box.freeze());
      await app.command('run.message', { runId: app.run('one').id, text: 'Go on' });
      await app.until(() => app.run('one').machineWait?.startsWith('Preparing'));
    }
    app.setProject('sendsIncluded', isAllowed);
    app.box.thaw();
    await app.conversation.idle();
    expect(app.requestsOf('one').at(-1).messages.at(-1).text).toBe(
      isAllowed ? '.env\n.env.test\nExit code: 0' : 'Exit code: 1',
    );
  });

  test('keep their finished steps when the machine is lost, and resume on another', async () => {
    const app = await onBox(
      {
        main: [delegates([{ goal: 'one' }]), 'done'],
        one: [runs('echo first >a'), runs('echo begun; sleep 1000'), runs('cat a >b'), 'did'],
      },
      { machines: ['box', 'local'], lease: SHORT_LEASE },
    );
    await app.send();
    await app.shown('one', 'begun');
    await app.box.refuse(true);
    app.box.cut();
    await app.until(() => app.run('one').machineWait === 'Reconnecting to box');
    await app.conversation.idle();
    expect(app.run('one')).toMatchObject({
      state: 'failed',
      reason: expect.stringContaining('Muster lost its workspace on box'),
      landing: { state: 'pending' },
      change: { files: [{ path: 'a' }] },
    });
    await app.resume('one');
    expect(app.run('one').spans.map(({ machine }) => machine)).toEqual(['box', undefined]);
    expect(app.read('b')).toBe('first\n');
  });

  test('go on in a new workspace after the lease has run out, and are told what may have run', async () => {
    const app = await onBox(
      {
        main: [delegates([{ goal: 'one' }]), 'done'],
        one: [
          runs('echo once >>a'),
          runs('echo once >>~/log; echo begun; sleep 1000'),
          runs('cat a installed ~/log >b'),
          'did',
        ],
      },
      { sshd: { sandbox: false }, lease: SHORT_LEASE, files: { '.gitignore': 'installed\n' } },
    );
    app.setProject('subagentTerminal', true);
    app.setProject('setupCommand', 'echo set up >installed');
    await app.send();
    await app.shown('one', 'begun');
    app.box.freeze();
    await expect.poll(() => sessionsOn(app.box)).toEqual([]);
    app.box.thaw();
    await app.conversation.idle();
    expect(app.run('one')).toMatchObject({ state: 'completed', landing: { state: 'landed' } });
    expect(app.read('b')).toBe('once\nset up\nonce\n');
    expect(textOf(app.requestsOf('one').at(-1))).toMatch(/begun\nMuster lost its workspace on box/);
    expect(textOf(app.requestsOf('one').at(-1))).toContain('may have run in part or in full, and was not run again');
  });

  test.each(['Resume', 'a restart'])('wait for the user if half of a move was refused, after %s', async (cause) => {
    const move = runs('mv tools moved; ln -sf /bin/sh moved/shell');
    const between = cause === 'Resume' ? 'did' : runs('echo begun; sleep 1000');
    const app = await onBox(
      { main: [delegates([{ goal: 'one' }]), 'done'], one: [move, between, runs('ls moved'), 'did'] },
      { files: { 'tools/shell': 'mine\n', 'tools/notes': 'notes\n' } },
    );
    await app.send();
    if (cause === 'Resume') await app.conversation.idle().then(() => app.resume('one'));
    else await app.shown('one', 'begun').then(() => app.box.reboot());
    await app.conversation.idle();
    expect(app.run('one')).toMatchObject({
      state: 'completed',
      landing: { state: 'pending', warning: expect.stringContaining('moved/shell could not be fetched') },
    });
    expect(textOf(app.requestsOf('one').at(-1))).toContain('What you wrote to moved/shell could not be fetched');
    expect(app.read('tools/shell')).toBe('mine\n');

    await app.land(['one']);
    expect([app.read('tools/shell'), app.read('moved/notes')]).toEqual([null, 'notes\n']);
  });

  test.each(['discard', 'undo'])('wait again if a follow-up brings back such work after a %s', async (action) => {
    const app = await onBox({
      main: [delegates([{ goal: 'one' }]), 'done'],
      one: [runs('echo >a; ln -s /bin/sh shell'), 'did', runs('echo >b'), 'did'],
    });
    await app.turn();
    // The first try shows the warning, and the second accepts it.
    if (action === 'undo') await app.land(['one']).then(() => app.land(['one']));
    await app[action]('one');
    await app.message('one', 'Go on');
    await app.land(['one']);
    expect(app.run('one').landing).toMatchObject({
      state: 'pending',
      warning: expect.stringContaining('shell could not'),
    });
  });

  test('land by themselves once they have deleted a file that was refused', async () => {
    const app = await onBox({
      main: [delegates([{ goal: 'one' }]), 'done'],
      one: [runs('echo >a; ln -s /bin/sh shell'), runs('rm shell'), 'did'],
    });
    await app.turn();
    expect(app.run('one').landing.state).toBe('landed');
  });

  test('keep their edit to a file that the set-up command writes again after a restart', async () => {
    const app = await onBox({
      main: [delegates([{ goal: 'one' }]), 'done'],
      one: [runs('echo mine >>made'), runs('echo begun; sleep 1000'), runs('cp made copy'), 'did'],
    });
    app.write({ made: 'made\n' });
    app.setProject('setupCommand', 'echo made >made');
    await app.send();
    await app.shown('one', 'begun');
    await app.box.reboot();
    await app.conversation.idle();
    expect([app.read('made'), app.read('copy')]).toEqual(['made\nmine\n', 'made\nmine\n']);
  });

  test('leave no process after a Stop, and keep what the stopped command wrote', async () => {
    const stubborn = stubbornProcesses();
    const app = await onBox({
      main: [delegates([{ goal: 'one' }]), () => never],
      one: [
        runs(stubborn.sleep, { background: true }),
        runs(`echo so far >a\n${stubborn.command}\necho begun; sleep 1000`),
      ],
    });
    await app.send();
    await app.shown('one', 'begun');
    await expect.poll(() => stubborn.find().length).toBe(4);
    await app.stop();
    expect(stubborn.find()).toEqual([]);
    expect(app.run('one')).toMatchObject({ state: 'aborted', notes: [], change: { files: [{ path: 'a' }] } });
  });

  test("start from their parent's files there, and land in them, with one place between them", async () => {
    const app = await onBox(
      {
        main: [delegates([{ goal: 'parent', tools: ['read', 'write', 'terminal', 'delegation'] }]), 'done'],
        parent: [
          runs('echo one >a; echo >old'),
          delegates([{ goal: 'child' }]),
          runs('cat b >c; ls old 2>/dev/null >>c'),
          'did',
        ],
        child: [runs('cat a a >b; rm old'), 'did'],
      },
      { box: { maxConcurrent: 1 }, settings: { delegation: { maxDepth: 2 } } },
    );
    await app.turn();
    expect(app.all().map(({ machine, landing }) => [machine, landing.state])).toEqual([
      ['box', 'landed'],
      ['box', 'landed'],
    ]);
    expect(app.read('c')).toBe('one\none\n');
  });

  test('settle a conflict there', async () => {
    const app = await onBox({
      main: [delegates([{ goal: 'one' }]), 'done'],
      one: [
        runs('echo theirs >readme.md'),
        () => (app.write({ 'readme.md': 'mine\n' }), 'did'),
        runs("grep -v '^[<=>|]' readme.md | grep -v hello | sort >new; mv new readme.md"),
        'settled',
      ],
    });
    await app.turn();
    expect(app.read('readme.md')).toBe('mine\ntheirs\n');
  });

  test('work in a sub-folder of a repository, and use its paths there with the file tools', async () => {
    const app = await onBox(
      {
        main: [delegates([{ goal: 'one' }]), 'done'],
        one: [
          runs('cat ../top >copy; pwd'),
          ({ messages }) =>
            call('edit_file', {
              path: `${messages.at(-1).text.split('\n')[0]}/copy`,
              oldText: 'top',
              newText: 'edited',
            }),
          runs('cat copy >again'),
          'did',
        ],
      },
      { files: { top: 'top\n', 'app/own': '' } },
    );
    const dir = join(app.dir, 'app');
    app.engine.services.settings.set(['projects', dir, 'machines'], ['box']);
    const chat = newChat(app.engine, dir);
    await chat.turn();
    expect([chat.run('one').machine, app.read('app/again')]).toEqual(['box', 'edited\n']);
  });

  test("are warned, and given copies there, when a command deletes the user's uncommitted work", async () => {
    const app = await onBox({
      main: [delegates([{ goal: 'one' }]), 'done'],
      one: [
        runs('rm draft.txt'),
        ({ messages }) => runs(`cp ${/are in (\S+),/.exec(messages.at(-1).text)[1]}/draft.txt .; echo >new`),
        'did',
      ],
    });
    app.write({ 'draft.txt': 'draft\n' });
    await app.turn();
    expect(app.run('one')).toMatchObject({ landing: { state: 'landed' }, change: { files: [{ path: 'new' }] } });
  });

  test('get a terminal on a machine with no sandbox only once the user has agreed', async () => {
    const app = await onBox(
      { main: [delegates([{ goal: 'one' }]), 'done'], one: [runs('echo >a'), 'did'] },
      { sshd: { sandbox: false } },
    );
    await app.send();
    expect(await app.answer('project')).toMatchObject({
      kind: 'subagent-terminal',
      reason: expect.stringContaining('On box, with no sandbox'),
    });
    await app.conversation.idle();
    expect(app.run('one')).toMatchObject({
      isolation: { kind: 'none', detail: expect.stringContaining('On box, with no sandbox') },
      landing: { state: 'landed' },
    });
  });

  test('land nothing by themselves if a file of their work could not be fetched', async () => {
    const app = await onBox({
      main: [delegates([{ goal: 'one' }]), 'done'],
      one: [runs('echo >a; ln -s /etc/passwd b'), 'did'],
    });
    await app.turn();
    expect(app.run('one')).toMatchObject({
      state: 'failed',
      reason: expect.stringContaining('b is a link that leads outside'),
      landing: { state: 'pending' },
      change: { files: [{ path: 'a' }] },
    });
  });
});
