import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '../../e2e/helpers/fixtures.ts';
import { answered, delegate, endless, openCard, turn, write } from '../../e2e/helpers/play.ts';
import { stubborn } from '../../e2e/helpers/stubborn.ts';
import { gate } from '../../e2e/model-server/server.ts';
import { AGENTS, type RealAgent } from './agents.ts';
import { isFor, lastHeard, type Parts, requestsFor, runsOf, test } from './fixture.ts';

const goalOf = ({ id }: RealAgent) => `Work as ${id}`;
const tasksOf = (rest: object = {}) =>
  AGENTS.map((agent) => ({ goal: goalOf(agent), model: `${agent.id}/default`, ...rest }));
const partsOf = (steps: (agent: RealAgent) => Parts[string], cueOf = goalOf): Parts =>
  Object.fromEntries(AGENTS.map((agent) => [cueOf(agent), steps(agent)]));
const each = (expected: (agent: RealAgent) => object) =>
  AGENTS.map((agent) => ({ goal: goalOf(agent), ...expected(agent) }));

test('a mixed team lands, and a conflict is handed back to its author', async ({ start }) => {
  const userHasWritten = gate();
  const { app, alive } = await start({
    'Form a team': [delegate(...tasksOf(), 'Work as Muster')],
    'Work as Muster': [write('own.txt', 'By Muster\n')],
    ...partsOf((agent) => [
      agent.write(`${agent.id}.txt`, `By ${agent.id}`),
      agent.shell(`echo agent > ${agent.id}-shared.txt; cat README.md`),
      { text: `Finished by ${agent.id}.`, hold: userHasWritten.promise },
      agent.shell(`cat ${agent.id}-shared.txt; printf 'user\\nagent\\n' > ${agent.id}-shared.txt`),
      'Settled.',
    ]),
  });
  await app.send('Form a team');
  for (const agent of AGENTS) {
    await app.server.waitFor((request) => isFor(request, goalOf(agent)) && request.step === 2);
    expect(app.read(`${agent.id}.txt`)).toBeNull();
    app.write(`${agent.id}-shared.txt`, 'user\n');
  }
  userHasWritten.open();
  await answered(app, 'Form a team');

  const landed = { state: 'completed', isolation: { kind: 'sandbox' }, landing: { state: 'landed' } };
  const runs = await runsOf(app);
  expect(runs).toMatchObject([...each(() => landed), landed]);
  expect(app.read('own.txt')).toBe('By Muster\n');
  const reports = lastHeard(app, 'Form a team');
  expect(reports).not.toContain('# Shop');
  for (const [index, agent] of AGENTS.entries()) {
    const { id } = agent;
    expect([app.read(`${id}.txt`), app.read(`${id}-shared.txt`)]).toEqual([`By ${id}\n`, 'user\nagent\n']);
    expect(lastHeard(app, goalOf(agent))).toMatch(/# Shop[^]*<<<<<<<[^]*>>>>>>>/);
    expect(reports).toContain(`Finished by ${id}.`);
    expect(reports).toContain(`echo agent > ${id}-shared.txt`);
    const { inputTokens, costUsd } = runs[index].usage;
    expect(inputTokens).toBeGreaterThan(0);
    // Claude Code's default model costs $4 for a million tokens, and both of its starts must be counted.
    if (id === 'claude') expect(costUsd).toBeGreaterThanOrEqual(inputTokens * 4e-6);
    await expect(await openCard(app, goalOf(agent))).toContainText(`${id}.txt`);
  }
  expect(alive()).toEqual([]);
});

test('Stop with a command running leaves no process, and no further request', async ({ start }) => {
  const { command, alive: sleeping } = stubborn();
  const { app, alive } = await start({
    Begin: [delegate(...tasksOf())],
    ...partsOf((agent) => [agent.write(`${agent.id}.txt`, 'Half'), agent.shell(command)]),
  });
  await app.send('Begin');
  await expect.poll(sleeping).toBe(3 * AGENTS.length);
  expect(alive()).not.toEqual([]);
  await app.button('Stop').click();
  await expect(app.button('Stop')).toBeHidden();
  expect({ agents: alive(), sleeping: sleeping() }).toEqual({ agents: [], sleeping: 0 });
  expect(await runsOf(app)).toMatchObject(
    each(({ id }) => ({ state: 'aborted', landing: { state: 'pending' }, change: { files: [{ path: `${id}.txt` }] } })),
  );
  await app.quit();
  expect(AGENTS.map((agent) => requestsFor(app, goalOf(agent)).length)).toEqual(AGENTS.map(() => 2));
  expect(app.status()).toBe('');
});

test('a write outside the worktree is refused, and so is any write of a run without `write`', async ({
  start,
  elsewhere,
}) => {
  const lookOf = ({ id }: RealAgent) => `Look as ${id}`;
  // A write in the home folder succeeds and stays private, and one elsewhere fails.
  const outside = (name: string) => [app.userHome, elsewhere].map((dir) => join(dir, name));
  const { app } = await start({
    Begin: [
      delegate(
        ...tasksOf(),
        ...AGENTS.map((agent) => ({ goal: lookOf(agent), model: `${agent.id}/default`, tools: ['read'] })),
      ),
    ],
    ...partsOf((agent) => [
      () => agent.shell(`touch inside-${agent.id}; touch ${outside('by-command').join(' ')}; echo "ended with $?"`),
      () => agent.write(outside('by-tool')[1], 'Out'),
    ]),
    ...partsOf((agent) => [agent.write('by-tool', 'In'), agent.shell('touch by-command')], lookOf),
  });
  await turn(app, 'Begin');
  expect(['by-command', 'by-tool'].flatMap(outside).filter(existsSync)).toEqual([]);
  expect(app.status()).toBe(
    AGENTS.map(({ id }) => `?? inside-${id}\n`)
      .toSorted()
      .join(''),
  );
  const runs = await runsOf(app);
  expect(runs.map(({ state }) => state)).toEqual(runs.map(() => 'completed'));
  for (const agent of AGENTS) {
    expect(lastHeard(app, goalOf(agent))).toContain('ended with 1');
    expect(
      requestsFor(app, lookOf(agent))
        .at(-1)!
        .messages.filter(({ role }) => role === 'tool'),
    ).toHaveLength(2);
  }
});

test('a run is steered in mid-turn, and resumed after a kill with the history that its agent has kept', async ({
  start,
}) => {
  const turnOf = ({ id }: RealAgent) => `Change course, ${id}`;
  const steered = gate();
  let wasKilled = false;
  const { app, alive } = await start({
    Begin: [delegate(...tasksOf())],
    ...partsOf((agent) => [
      agent.shell(`echo before > ${agent.id}.txt; echo "code $((6 * 7))"`),
      // It never ends its turn by itself, so the message can reach it only in the middle.
      ...Array.from({ length: 50 }, (_, step) => ({ ...agent.shell(`echo step ${step}`), hold: steered.promise })),
    ]),
    ...partsOf(
      (agent) => [
        agent.shell(`echo steered | tee -a ${agent.id}.txt | sed s/$/-${agent.id}/`),
        ...Array.from({ length: 6 }, () => ({ last }) => {
          if (!wasKilled) return endless('Thinking again');
          return last.role === 'tool' && last.text.includes('resumed')
            ? 'Finished.'
            : agent.shell(`echo resumed | tee -a ${agent.id}.txt`);
        }),
      ],
      turnOf,
    ),
  });
  await app.send('Begin');
  for (const agent of AGENTS) {
    await app.server.waitFor((request) => isFor(request, goalOf(agent)) && request.step === 1);
    const card = await openCard(app, goalOf(agent));
    await card.getByRole('textbox', { name: 'Steer' }).fill(turnOf(agent));
    await app.button('Steer', card).click();
    await expect(card.getByRole('list', { name: 'Your messages' })).toContainText(turnOf(agent));
  }
  steered.open();
  // An agent saves its history a moment after each step, and a kill would lose what it has yet to save.
  const isSaved = (text: string) => spawnSync('grep', ['-rqs', text, join(app.home, 'outside')]).status === 0;
  for (const { id } of AGENTS) await expect.poll(() => isSaved(`steered-${id}`)).toBe(true);
  await app.kill();
  await expect.poll(alive).toEqual([]);

  wasKilled = true;
  await app.start();
  await app.panel('Subagents');
  await app.button('Resume', app.card(goalOf(AGENTS[0]))).click();
  for (const agent of AGENTS) {
    await expect.poll(() => app.read(`${agent.id}.txt`)).toBe('before\nsteered\nresumed\n');
    // A recap of Muster's would be a message of the user's, and not the result of a call.
    const { messages } = requestsFor(app, turnOf(agent)).at(-1)!;
    expect(messages).toContainEqual(
      expect.objectContaining({ role: 'tool', text: expect.stringContaining('steered-') }),
    );
    expect(lastHeard(app, turnOf(agent))).toContain('code 42');
  }
});
