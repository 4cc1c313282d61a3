import { randomInt } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { expect, test } from '@playwright/test';
import { ask, type Files } from './ask.ts';
import { measure } from './measure.ts';
import { report } from './score.ts';
import { TASKS } from './tasks.ts';

const settings = JSON.parse(process.env.MUSTER_LIVE_SETTINGS ?? '{}');
/** The limit is long because a small model without a GPU reads only a few dozen tokens a second. */
const LIMIT_MS = 20 * 60_000;

/** Runs one read-only turn, which must succeed. `calls` names the tools that the main agent called. */
async function chat(prompt: string, files: Files = {}) {
  const turn = await ask({ prompt, files, settings, mode: 'read-only', limitMs: LIMIT_MS });
  writeFileSync(test.info().outputPath('events.json'), JSON.stringify(turn.events));
  expect(turn.code, turn.errors).toBe(0);
  const replies = turn.events.filter((event) => event.type === 'reply');
  for (const { runId, reply } of replies) {
    const said = [reply.text, ...reply.toolCalls.map(({ name, args }) => `${name} ${JSON.stringify(args)}`)];
    console.log(
      `    ${runId ?? 'main'} (${reply.usage.inputTokens} tokens in): ${said.join(' ').trim().slice(0, 600)}`,
    );
  }
  const own = replies.filter(({ runId }) => runId === null).flatMap(({ reply }) => reply.toolCalls);
  return { ...turn, calls: own.map(({ name }) => name) };
}

/** Returns a random code, which no model can know without reading the file that holds it. */
const newCode = (): string => String(randomInt(10_000, 100_000));

test('a chat', async () => {
  expect((await chat('What is the capital of France?')).answer).toMatch(/Paris/i);
});

test('a tool call', async () => {
  const code = newCode();
  const { answer, calls } = await chat('Read the file door.txt and tell me the code in it.', {
    'door.txt': `The code is ${code}.\n`,
  });
  expect(calls).toContain('read_file');
  expect(answer).toContain(code);
});

test('a two-way delegation', async () => {
  const codes = [newCode(), newCode()];
  const { answer, runs } = await chat(
    'Start two subagents: one reads north.txt and one reads south.txt. Each reports the code in its file. Then tell me both codes.',
    { 'north.txt': `The code is ${codes[0]}.\n`, 'south.txt': `The code is ${codes[1]}.\n` },
  );
  expect(runs.map(({ state }) => state)).toEqual(['completed', 'completed']);
  for (const code of codes) {
    expect(runs.map(({ summary }) => summary).join('\n')).toContain(code);
    expect(answer).toContain(code);
  }
});

// A wrong answer only lowers the score. The test fails when a turn cannot be measured, as when a key is refused.
test('the task set', async () => {
  const names = process.env.MUSTER_LIVE_TASKS?.split(',').filter(Boolean) ?? [];
  const known = TASKS.map(({ name }) => name);
  expect(known, 'the names of the tasks').toEqual(expect.arrayContaining(names));
  const tasks = TASKS.filter(({ name }) => names.length === 0 || names.includes(name));
  const scores = [];
  try {
    for (const task of tasks) {
      const pair = [];
      for (const delegation of [true, false]) {
        const { score, turn } = await measure(task, { settings, delegation, limitMs: LIMIT_MS });
        const label = `${task.name}-${delegation ? 'on' : 'off'}`;
        writeFileSync(test.info().outputPath(`${label}.json`), JSON.stringify(turn.events));
        expect(score.mainTokens, `${label} got no reply from the model. ${turn.errors}`).toBeGreaterThan(0);
        console.log(`    ${label}: ${score.fault ?? 'done'}`);
        pair.push(score);
      }
      scores.push(...pair);
    }
  } finally {
    // The scores so far have been paid for, so they are reported even when a quota runs out half-way.
    if (scores.length > 0) {
      writeFileSync(test.info().outputPath('scores.json'), JSON.stringify({ model: settings.model, scores }, null, 2));
      console.log(
        `\n${settings.model}\n\n${report(scores)}\n\nThe scores and each turn's events are in ${test.info().outputDir}`,
      );
    }
  }
});
