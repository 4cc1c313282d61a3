import { describe, expect, test } from 'vitest';
import { followNews } from '../../commands/news';
import { exportMarkdown } from '../conversation/export';
import { drive, never, writes } from '../testing/harness';
import { onPlan, planning, proposes } from './testing/planning';

const CHAIN = [
  { id: 'a', goal: 'a' },
  { id: 'b', goal: 'b', after: ['a'] },
  { goal: 'c', after: ['b'] },
];
const chain = (options = {}) => planning({ main: [proposes(CHAIN), 'Done.'], '*': ['Did it.'] }, options);
const goals = (h) => h.all().map(({ goal }) => goal);

test('a plan ends the answer and starts nothing, and its approval starts the work', async () => {
  const h = await planning({
    main: [proposes([{ goal: 'a' }], ['Write the index']), writes('index.txt', 'a.txt\n'), 'Done.'],
    a: [writes('a.txt', 'a\n'), 'Wrote it.'],
  });
  const news = [];
  followNews(h.conversation, (line) => news.push(line));
  await h.turn();
  expect([h.all(), h.server.requests.length, h.conversation.info().status]).toEqual([[], 1, 'plan']);
  expect(news).toEqual(['A plan waits for you: This is my approach.']);

  await h.plan.approve();
  expect(h.contents()).toMatchObject({ 'a.txt': 'a\n', 'index.txt': 'a.txt\n' });
  expect(h.mainText()).toMatch(
    /approved your plan as it was[^]*when you have the reports:\n- Write the index[^]*Wrote it/,
  );
  expect([h.conversation.info().status, news.at(-1)]).toEqual(['idle', 'Finished: Done.']);
});

test('a plan with no subagents works, even with delegation off', async () => {
  const h = await planning(
    { main: [proposes([], ['Write a', 'Delete the readme']), writes('a.txt', 'a\n'), 'Done.'] },
    { settings: { delegation: { enabled: false } } },
  );
  await h.turn();
  await h.plan.edit(2, { dropped: true });
  await h.plan.approve();
  expect(h.read('a.txt')).toBe('a\n');
  expect(h.mainText()).toMatch(
    /\("Delete the readme"\) is dropped.*\nTake your own steps now:\n- Write a\nFor the rest/,
  );
});

test('a plan that could not start goes back to the model, and is not shown', async () => {
  const h = await planning({ main: [proposes([{ goal: 'a', agent: 'nobody' }]), proposes([]), 'Sorry.'] });
  await h.turn();
  expect(h.mainText()).toMatch(/no agent named "nobody"[^]*at least one task or step/);
  expect(h.journal.all('plan_proposed')).toEqual([]);
});

test('the preview says how the tasks will really run, and follows the settings', async () => {
  const tasks = [
    { goal: 'a', agent: 'Reviewer', model: 'low' },
    { goal: 'b {item}', forEach: ['1', '2'], model: 'gone/away', maxSteps: 7 },
  ];
  const h = await planning({ main: [proposes(tasks), 'Done.'], '*': ['Ok.'] }, { settings: { mode: 'work-along' } });
  h.setProject('subagentTerminal', true);
  await h.turn();
  h.set('tiers.low', 'local/small');
  h.set('landing.verifyCommand', 'true');
  const preview = await h.plan.preview();
  expect(preview).toMatchObject({
    tasks: [
      { agent: 'reviewer', model: 'local/small' },
      { agent: 'worker', model: 'local/scripted', maxSteps: 7, notes: [expect.stringContaining('"gone/away"')] },
    ],
    limits: { maxConcurrent: 5, verifyCommand: 'true', lands: 'after-review', dir: h.dir, branch: 'main' },
    problems: [],
  });
  await h.plan.approve();
  const ran = h.journal.all('plan_approved')[0].runIds.map((ids) => ids.map((id) => h.journal.run(id)));
  expect(ran).toMatchObject([
    [{ goal: 'a', agent: { name: 'reviewer' }, model: 'local/small' }],
    ['b 1', 'b 2'].map((goal) => ({ goal, model: 'local/scripted', maxSteps: 7 })),
  ]);
});

describe('edits', () => {
  test('are what runs, and the main agent is told each of them', async () => {
    const h = await planning({ main: [proposes([{ goal: 'a' }, { goal: 'b' }]), 'Done.'], '*': ['Ok.'] });
    await h.turn();
    await h.plan.edit(1, {
      goal: 'first',
      context: 'Be "brief"',
      agent: 'reviewer',
      model: 'local/big',
      waitsFor: [1],
    });
    await h.plan.approve();
    expect(h.run('first')).toMatchObject({
      context: 'Be "brief"',
      agent: { name: 'reviewer' },
      model: 'local/big',
      after: [h.run('b').id],
    });
    expect(h.mainText()).toContain(
      'with these changes:\n- Task 1 ("a"): goal is now "first"; context is now "Be \\"brief\\""; agent is now "reviewer"; model is now "local/big"; it now waits for task 2.\nThese runs',
    );
  });

  test('what waited for a dropped task waits for what that one did', async () => {
    const h = await chain();
    await h.turn();
    await h.plan.edit(1, { dropped: true });
    await h.plan.edit(2, { dropped: true });
    await h.plan.edit(1, { dropped: false });
    await h.plan.approve();
    expect([goals(h), h.run('c').after]).toEqual([['a', 'c'], [h.run('a').id]]);
    expect(h.mainText()).toContain('Task 3 ("c"): it now waits for task 1, and goes without the work of task 2.');
  });

  test('that are bad get their cause, and change nothing', async () => {
    const h = await chain();
    await h.turn();
    const refusals = [
      [{ goal: '  ' }, 'A task needs a goal'],
      [{ agent: 'nobody' }, 'There is no agent named "nobody"'],
      [{ model: 'gone/away' }, 'No model is set up for "gone/away"'],
      [{ waitsFor: [2] }, 'in a circle: 1 → 3 → 2 → 1'],
      [{ waitsFor: [0] }, 'in a circle: 1 → 1'],
      [{ waitsFor: [9] }, "no subagent's task 10"],
      [{ attempts: 11 }, 'from 1 to 10'],
      [{ attempts: 2, forEach: ['x'] }, 'only one attempt'],
      [{ goal: 'Do {item}', forEach: [] }, 'at least one item'],
    ] as const;
    for (const [edit, cause] of refusals) await expect(h.plan.edit(1, edit)).rejects.toThrow(cause);
    await expect(h.plan.edit(0, { goal: 'x' })).rejects.toThrow('no task 0');
    h.set('delegation.model', 'local/pinned');
    await expect(h.plan.edit(1, { model: 'local/big' })).rejects.toThrow('pin all subagents to local/pinned');
    expect([h.journal.all('plan_edited'), h.conversation.info().status]).toEqual([[], 'plan']);
  });

  test('reach the main agent with a message, and its revised plan replaces the first', async () => {
    const h = await planning({ main: [proposes(CHAIN), 'Because.', proposes([{ goal: 'z' }]), 'Done.'], z: ['Ok.'] });
    await h.turn();
    const { id: planId } = h.conversation.plans.waiting;
    await h.plan.edit(3, { dropped: true });
    await h.turn('Why b?');
    expect(h.mainText()).toMatch(/Task 3 \("c"\) is dropped.*\nWhy b\?$/);
    expect(h.conversation.plans.waiting.id).toBe(planId);
    await h.turn('Do z instead');
    await expect(h.command('plan.approve', { planId })).rejects.toThrow('no longer waits. See the later one');
    await h.plan.approve();
    expect(goals(h)).toEqual(['z']);
  });
});

test('an approval that cannot go ahead says why, and the plan still waits', async () => {
  const h = await chain();
  await h.turn();
  h.set('delegation.enabled', false);
  await expect(h.plan.approve()).rejects.toThrow('Delegation is off');
  h.set('delegation', { maxRunsPerTurn: 2 });
  await expect(h.plan.approve()).rejects.toThrow(/run limit of 2 runs.*Drop tasks/);
  for (const number of [1, 2, 3]) await h.plan.edit(number, { dropped: true });
  await expect(h.plan.approve()).rejects.toThrow('Every task is dropped');
  await h.plan.edit(3, { dropped: false });
  await h.plan.approve();
  expect(goals(h)).toEqual(['c']);
});

test('a declined plan starts nothing, and the main agent still only reads', async () => {
  const h = await chain();
  await h.turn();
  await h.plan.decline();
  await expect(h.plan.approve()).rejects.toThrow('already been declined');
  expect([h.server.requests.length, h.conversation.info().status]).toEqual([1, 'idle']);
  await h.turn('And now?');
  expect(h.mainText()).toContain('declined your plan');
  expect(h.requestsOf('main')[1].tools).not.toContain('write_file');
});

describe('nothing starts twice', () => {
  test('when Approve is sent twice', async () => {
    const h = await chain();
    await h.turn();
    const outcomes = await Promise.allSettled([h.plan.approve(), h.plan.approve()]);
    await h.conversation.idle();
    expect(outcomes.flatMap(({ reason }) => reason?.message ?? [])).toEqual(['That plan has already been approved.']);
    expect(goals(h)).toEqual(['a', 'b', 'c']);
  });

  test('when the turn in which it was approved is sent again', async () => {
    const h = await chain();
    await h.turn();
    await h.turn('Why?');
    await h.plan.approve();
    await h.turn('Why, again?', { replaces: h.journal.spending.turnId });
    await expect(h.plan.approve()).rejects.toThrow('already been approved');
    expect(goals(h)).toEqual(['a', 'b', 'c']);
  });

  test('after a quit during the work', async () => {
    const h = await planning({ main: [proposes([{ goal: 'a' }])], a: [{ text: 'Working', hold: never }] });
    await h.turn();
    await h.plan.begin();
    await h.requested('a');
    await h.engine.close();
    const again = drive(h.start(), h.conversation.info().id);
    await expect(onPlan(again).approve()).rejects.toThrow('already been approved');
    expect([again.all().length, again.conversation.plans.onlyReads]).toEqual([1, false]);
  });
});

test('the switch, a plan that waits and its edits outlast Stop and a quit', async () => {
  const h = await chain();
  await h.turn();
  await h.plan.edit(3, { goal: 'last' });
  await h.stop();
  await h.engine.close();
  const again = drive(h.start(), h.conversation.info().id);
  expect(again.conversation.info()).toMatchObject({ planFirst: true, status: 'plan' });
  await onPlan(again).approve();
  expect(goals(again)).toEqual(['a', 'b', 'last']);
});

test('Stop or an edit, while the approval waits for the question of a terminal, leaves the plan waiting', async () => {
  const h = await chain({ settings: { mode: 'work-along' } });
  const asked = (count) => h.until(() => h.journal.all('approval_asked').length === count);
  await h.turn();
  await Promise.all([expect(h.plan.begin()).rejects.toThrow('Stopped'), asked(1).then(h.stop)]);
  const editing = asked(2).then(() => h.plan.edit(3, { dropped: true }).then(() => h.answer('project')));
  await Promise.all([expect(h.plan.begin()).rejects.toThrow('edited while it was starting'), editing]);
  expect([h.all(), h.conversation.info().status]).toEqual([[], 'plan']);
  await h.plan.approve();
  expect(goals(h)).toEqual(['a', 'b']);
});

test('sending its message again withdraws a plan', async () => {
  const h = await planning({ main: ({ first }) => (first === 'go' ? proposes(CHAIN) : 'Hello.') });
  await h.turn();
  await h.turn('Just say hello', { replaces: h.journal.spending.turnId });
  await expect(h.plan.approve()).rejects.toThrow('no longer waits');
  expect([h.conversation.info().status, h.mainText()]).toEqual(['idle', 'Just say hello']);
});

test('the Markdown export has the plan as it was approved', async () => {
  const h = await chain();
  await h.turn();
  await h.plan.edit(2, { dropped: true });
  await h.plan.approve();
  expect(exportMarkdown(h.journal, h.conversation.info())).toMatch(
    /### Plan: approved\n\nThis is my approach.\n\n1. a\n[^]*2. b\n {3}- Dropped by the user\n3. c\n {3}- Agent: worker\n {3}- Model: local\/scripted\n {3}- After task 1\n[^]*- Subagents: 2 of at most 200/,
  );
});
