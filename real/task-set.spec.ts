import { dirname } from 'node:path';
import { expect, test } from '@playwright/test';
import { measure } from '../e2e/live/measure.ts';
import { report, totalsOf } from '../e2e/live/score.ts';
import { type Task, TASKS } from '../e2e/live/tasks.ts';
import { type Answer, type ModelRequest, startModelServer } from '../e2e/model-server/server.ts';

const isMain = ({ system }: ModelRequest) => system.startsWith('You are the main agent');
const delegates = (tasks: object[]) => ({ calls: [{ name: 'subagent', args: { tasks } }] });

/** Reads these files, and makes the changes that belong to them. */
function work({ changes = {} }: Task, paths: string[]) {
  const stem = (path: string) => (path.startsWith('services/') ? dirname(path) : path.replace(/\.\w+$/, ''));
  const own = Object.entries(changes).filter(([path]) => paths.some((each) => stem(each) === stem(path)));
  return [
    ...paths.map((path) => ({ name: 'read_file', args: { path } })),
    ...own.map(([path, content]) => ({ name: 'write_file', args: { path, content } })),
  ];
}

/** It knows every answer, and delegates just where it should. */
function good(task: Task, request: ModelRequest): Answer {
  const paths = isMain(request) ? Object.keys(task.files) : [request.first];
  if (request.step > 0 || paths.length === 0) return `ANSWER: ${task.answer}`;
  if (task.shouldDelegate && request.tools.includes('subagent')) return delegates([{ goal: '{item}', forEach: paths }]);
  return { calls: work(task, paths) };
}

/** It delegates just where it should not, does nothing, and claims success. */
function bad(task: Task, request: ModelRequest): Answer {
  const isFirst = isMain(request) && request.step === 0;
  return isFirst && !task.shouldDelegate ? delegates([{ goal: 'Do it.' }]) : 'All done.\nANSWER: yes';
}

async function scoresOf(model: typeof good, delegation: boolean) {
  await using server = await startModelServer(() => '');
  const settings = {
    providers: { local: { kind: 'openai-compatible', baseUrl: server.url } },
    model: 'local/scripted',
  };
  const scores = [];
  for (const task of TASKS) {
    server.script = (request) => model(task, request);
    scores.push((await measure(task, { settings, delegation, limitMs: 120_000 })).score);
  }
  expect(server.rejected).toEqual([]);
  return scores;
}

test.describe.configure({ mode: 'parallel' });

test('the task set gives full marks to a model that does well, and shows what delegation saves its context', async () => {
  const [on, off] = [await scoresOf(good, true), await scoresOf(good, false)];
  expect([...on, ...off].flatMap(({ task, fault }) => (fault ? [`${task}: ${fault}`] : []))).toEqual([]);
  expect(totalsOf(on)).toMatchObject({ tasks: 20, rightChoices: 20, successes: 20 });
  const [split, alone] = [on, off].map((scores) => totalsOf(scores.filter(({ shouldDelegate }) => shouldDelegate)));
  expect(split.tasks).toBe(10);
  expect(split.mainTokens).toBeLessThan(alone.mainTokens);
  expect(split.allTokens).toBeGreaterThan(alone.allTokens);
  expect(report([...on, ...off])).toMatch(/\| All +\| on +\| 20\/20 +\| 20\/20 .*\n\| All +\| off +\| - +\| 20\/20 /);
});

test('the task set gives no marks to a model that does badly', async () => {
  expect(totalsOf(await scoresOf(bad, true))).toMatchObject({ tasks: 20, rightChoices: 0, successes: 0 });
});
