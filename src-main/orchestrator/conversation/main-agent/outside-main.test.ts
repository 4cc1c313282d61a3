import { describe, expect, test } from 'vitest';
import { gate } from '../../../../e2e/model-server/server';
import { lines } from '../../../worktrees/testing/world';
import { AS_MAIN, withSmallAgent } from '../../outside/testing/team';
import { onPlan } from '../../plans/testing/planning';
import { call, delegates, isMain, never, reportCount, runs, textOf, writes } from '../../testing/harness';
import { draftText } from '../draft-text';

const ended = (h) => h.journal.all('main_ended').at(-1);
const edit = (oldText, newText) => call('edit_file', { path: 'a.txt', oldText, newText });
const sessions = (h) => h.requestsOf('main').map(({ headers }) => headers['x-session']);

describe.runIf(process.platform === 'linux')('an outside agent as the main agent', () => {
  test('it delegates over MCP, to itself, and keeps its session from one message to the next', async () => {
    const h = await withSmallAgent(
      { main: [delegates([{ goal: 'task' }]), 'Landed.', 'Again.'], task: [writes('a.txt', 'a'), 'Summary.'] },
      { settings: AS_MAIN },
    );
    await h.turn();
    await h.turn('More.');

    expect(h.read('a.txt')).toBe('a');
    expect(h.run('task').outside.name).toBe('small');
    expect(h.requestsOf('main')[0].tools).toEqual(expect.arrayContaining(['subagent', 'subagent_control']));
    expect(h.requestsOf('task')[0].tools).not.toContain('subagent');
    expect(reportCount(h.mainText(), h.run('task').id)).toBe(1);
    expect(new Set(sessions(h)).size).toBe(1);
    expect(h.journal.record.map(({ kind }) => kind)).toEqual(['landing']);
    expect(h.left()).toEqual([]);
  });

  test('its server refuses a request that lacks its token', async () => {
    const h = await withSmallAgent({ main: [{ hold: never }] }, { settings: AS_MAIN });
    await h.send();
    const [{ url }] = JSON.parse((await h.requested('main')).headers['x-mcp']);
    expect((await fetch(url, { method: 'POST', body: '{}' })).status).toBe(403);
    await h.stop();
    await expect(fetch(url)).rejects.toThrow('fetch failed');
  });

  test('a wait that outlasts a call ends it, and the report then comes once as a message', async () => {
    const released = gate();
    const h = await withSmallAgent(
      {
        main: [delegates([{ goal: 'task', model: 'local/scripted' }]), 'Waiting.', 'Got it.'],
        task: [{ text: 'Summary.', hold: released.promise }],
      },
      { settings: AS_MAIN, entry: { callSeconds: 0.2 } },
    );
    await h.send();
    await h.until(() => ended(h));
    released.open();
    await h.conversation.idle();

    expect(h.requestsOf('main')[1].results[0]).toMatch(/These runs go on|taking long/);
    expect(reportCount(h.mainText(), h.run('task').id)).toBe(1);
    expect(ended(h).outcome).toBe('answered');
  });

  test('two calls that wait for one run deliver its report once', async () => {
    const released = gate();
    const wait = call('subagent_control', { action: 'wait' }).calls;
    const h = await withSmallAgent(
      {
        main: [
          delegates([{ goal: 'task', model: 'local/scripted' }], { background: true }),
          { calls: [...wait, ...wait] },
          'Done.',
        ],
        task: [{ text: 'Summary.', hold: released.promise }],
      },
      { settings: AS_MAIN },
    );
    await h.send();
    await h.until(() => h.journal.all('tool_started').filter(({ subject }) => subject === 'wait').length === 2);
    released.open();
    await h.conversation.idle();
    expect(reportCount(h.mainText(), h.run('task').id)).toBe(1);
  });

  test('a call that waits long for the user gives its result as a message', async () => {
    const h = await withSmallAgent(
      {
        main: (request) => {
          if (request.step === 0)
            return delegates([{ goal: 'task', id: 'one', model: 'local/scripted', tools: ['write'] }]);
          const mayLand = request.last.text === 'Land it.';
          return mayLand ? call('subagent_control', { action: 'land', runId: 'one' }) : 'Noted.';
        },
        task: [writes('a.txt', 'a'), 'Summary.'],
      },
      { settings: { ...AS_MAIN, mode: 'work-along' }, entry: { callSeconds: 0.2 } },
    );
    await h.turn();
    await h.send('Land it.');
    await h.server.waitFor(
      (request) => request.results[0]?.includes('taking long') && textOf(request).includes('Land it.'),
    );
    await h.answer('once');
    await h.conversation.idle();

    expect(h.read('a.txt')).toBe('a');
    expect(h.requestsOf('main').at(-1).last.text).toMatch(
      /your earlier call of subagent_control has ended\.\nLanding: landed/,
    );
  });

  test('a report that a Stop leaves in doubt reaches it once', async () => {
    const h = await withSmallAgent(
      {
        main: (request) => {
          if (request.last.text === 'Go on.') return 'Done.';
          return request.step === 0 ? delegates([{ goal: 'task', model: 'local/scripted' }]) : { hold: never };
        },
        task: ['Summary.'],
      },
      { settings: AS_MAIN },
    );
    await h.send();
    await h.requested('main', 1);
    await h.stop();
    await h.turn('Go on.');
    expect(reportCount(h.mainText(), h.run('task').id)).toBe(1);
    expect(sessions(h).at(-1)).not.toBe(sessions(h)[0]);
  });

  test.each([[['--steers']], [[]]])('with %j a message ends its wait for subagents, and is read', async (flags) => {
    const h = await withSmallAgent(
      {
        main: (request) =>
          request.step === 0 ? delegates([{ goal: 'task', model: 'local/scripted' }]) : `Read: ${request.last.text}`,
        task: [{ hold: never }],
      },
      { settings: AS_MAIN, flags },
    );
    await h.send();
    await h.requested('task');
    await h.send('And another thing.');
    await h.until(() => ended(h));
    expect(h.journal.all('reply').at(-1).reply.text).toContain('Read: And another thing.');
    expect(h.run('task').state).toBe('running');
  });

  test('a fan-out that needs approval ends its answer, and its reports come once the user has approved', async () => {
    const tasks = ['a', 'b'].map((goal) => ({ goal, model: 'local/scripted' }));
    const h = await withSmallAgent(
      { main: [delegates(tasks), 'Please look at the plan.', 'Both are done.'], '*': ['Summary.'] },
      { settings: { ...AS_MAIN, delegation: { askAbove: 1 } } },
    );
    await h.turn();
    expect(h.journal.all('reply').at(-1).reply.text).toBe('Please look at the plan.');
    expect(h.journal.all('outside_prompted')).toHaveLength(1);

    await onPlan(h).approve();
    expect(h.all().map(({ id }) => reportCount(h.mainText(), id))).toEqual([1, 1]);
  });

  test('its requests become approvals, and only the edit that was allowed is made and undone', async () => {
    const h = await withSmallAgent(
      { main: [edit('line 2\n', 'two\n'), runs('rm a.txt'), writes('.env', 'new'), 'Done.'] },
      {
        settings: { ...AS_MAIN, mode: 'work-along' },
        files: { 'a.txt': lines(), '.gitignore': '.env\n', '.env': 'old' },
      },
    );
    await h.send();
    await h.until(() => h.journal.all('approval_asked').length === 1);
    h.write({ 'mine.txt': 'mine' });
    expect(await h.answer('once')).toMatchObject({
      kind: 'change',
      subject: 'a.txt',
      preview: { before: 'line 2\n', after: 'two\n' },
    });
    expect(await h.answer('no')).toMatchObject({ kind: 'command', subject: 'rm a.txt' });
    await h.answer('once');
    await h.conversation.idle();

    expect(h.journal.all('project_edited').map(({ paths }) => paths)).toEqual([['a.txt'], ['.env']]);
    await h.undoTurn();
    expect(h.contents()).toMatchObject({ 'a.txt': lines(), '.env': 'old', 'mine.txt': 'mine' });
  });

  test("edits that it does not ask about are recorded too, and are told from the user's own", async () => {
    const saved = gate();
    const h = await withSmallAgent(
      {
        main: [
          edit('line 2\n', 'two\n'),
          { ...writes('b.txt', 'b'), hold: saved.promise },
          runs('echo c > c.txt'),
          'Done.',
        ],
      },
      { settings: AS_MAIN, flags: ['--unasked'], files: { 'a.txt': lines() } },
    );
    await h.send();
    await h.until(() => h.journal.record.length === 1);
    h.write({ 'mine.txt': 'mine' });
    saved.open();
    await h.conversation.idle();

    const { record } = h.journal;
    expect(record.flatMap(({ files }) => files.map(({ path }) => path)).sort()).toEqual([
      'a.txt',
      'b.txt',
      'c.txt',
      'mine.txt',
    ]);
    expect(record.flatMap(({ unproven }) => unproven)).toEqual(['mine.txt']);
  });

  test('what a command writes in the background is recorded when the agent has answered', async () => {
    const written = gate();
    const job = '(until test -e go; do sleep 0.01; done; echo x > late.txt) >/dev/null 2>&1 &';
    const h = await withSmallAgent(
      { main: [runs(job), writes('a.txt', 'a'), { text: 'Done.', hold: written.promise }] },
      { settings: AS_MAIN, files: { '.gitignore': 'go\n' } },
    );
    await h.send();
    await h.until(() => h.journal.record.length === 1);
    h.write({ go: '' });
    await expect.poll(() => h.contents()['late.txt']).toBe('x\n');
    written.open();
    await h.conversation.idle();
    expect(h.journal.all('project_edited').map(({ paths }) => paths)).toEqual([['a.txt'], ['late.txt']]);
  });

  test('a call that it makes unasked after a change of model is logged for the next model', async () => {
    const changed = gate();
    const h = await withSmallAgent(
      { main: [{ ...runs('echo once'), hold: changed.promise }, 'Done.'] },
      { settings: AS_MAIN, flags: ['--unasked'] },
    );
    await h.send();
    await h.requested('main');
    await h.command('conversation.update', { model: 'local/scripted' });
    changed.open();
    await h.conversation.idle();
    const { messages, headers } = h.requestsOf('main').at(-1);
    expect(headers['x-session']).toBeUndefined();
    expect(messages.flatMap(({ calls = [] }) => calls)).toMatchObject([{ args: { command: 'echo once' } }]);
  });

  test('Undo moves the ignored files back with a folder that it moved', async () => {
    const files = { '.gitignore': '.env\n', 'app/a.txt': 'a', 'app/.env': 'secret' };
    const h = await withSmallAgent({ main: [runs('mv app web'), 'Done.'] }, { settings: AS_MAIN, files });
    const before = h.contents();
    await h.turn();
    expect(h.read('web/.env')).toBe('secret');
    await h.undoTurn();
    expect(h.contents()).toEqual(before);
  });

  test('what a stopped command had changed can be undone', async () => {
    const h = await withSmallAgent({ main: [runs('echo x > a.txt; sleep 600')] }, { settings: AS_MAIN });
    await h.send();
    await expect.poll(() => h.contents()['a.txt']).toBe('x\n');
    await h.stop();
    expect(h.left()).toEqual([]);
    await h.undoTurn();
    expect(h.contents()).toEqual({ 'readme.md': 'hello\n' });
  });

  test('a change to Read Only starts it again at once, in a folder that it cannot write to', async () => {
    const h = await withSmallAgent(
      {
        main: ({ system, last }) => {
          if (!system.includes('Read Only')) return { hold: never };
          return last.role === 'user' ? writes('b.txt', 'b') : 'Done.';
        },
      },
      { settings: AS_MAIN, flags: ['--unasked'] },
    );
    await h.send();
    await h.requested('main');
    await h.command('conversation.update', { mode: 'read-only' });
    await h.conversation.idle();

    expect(h.journal.all('tool_ended').at(-1).text).toContain('read-only file system');
    expect(ended(h).outcome).toBe('answered');
  });

  test('after a rewind, or after another model, it starts a new session from the record', async () => {
    const h = await withSmallAgent((request) => (isMain(request) ? `Read: ${request.last.text}` : ''), {
      settings: AS_MAIN,
    });
    await h.turn('One.');
    await h.turn('Wrong.');
    await h.turn('Two.', { replaces: h.journal.spending.turnId });
    expect(h.mainText()).toContain('Read: One.');
    expect(h.mainText()).not.toContain('Wrong.');

    await h.command('conversation.update', { model: 'local/scripted' });
    await h.turn('Three.');
    expect(h.mainText()).toContain('Read: Two.');
    await h.command('conversation.update', { model: 'small/large' });
    await h.turn('Four.');
    expect(h.mainText()).toContain('Read: Three.');
    expect(h.requestsOf('main').at(-1).model).toBe('large');
  });

  test('it drafts a text in a session of its own, and is not compacted by Muster', async () => {
    const h = await withSmallAgent((request) => (isMain(request) ? 'Hello.' : '```\nFix the cart\n```'), {
      settings: AS_MAIN,
    });
    await h.turn();
    const draft = await h.conversation.command((signal) =>
      draftText(h.conversation, h.engine.services.models, { system: 'Write a message.', prompt: 'The diff.', signal }),
    );
    expect(draft).toBe('Fix the cart');
    await expect(h.send('/compact')).rejects.toThrow('small keeps its own history');
  });
});
