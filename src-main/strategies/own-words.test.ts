import { expect, test } from 'vitest';
import { gate } from '../../e2e/model-server/server';
import { exportMarkdown } from '../orchestrator/conversation/export';
import split from './prompts/split.md?raw';
import { deliberating } from './testing/deliberating';

test("search and exports hold the user's and the agents' words, and not the prompts to the roles", async () => {
  const pointed = gate();
  const h = await deliberating(
    { 'coordinator split': { text: 'Three parts.', hold: pointed.promise } },
    { debate: { maxRounds: 1 } },
  );
  await h.send('/debate Should we shard?');
  await h.reached('coordinator split');
  const [{ deliberationId }] = h.journal.all('deliberation_started');
  await h.command('deliberation.addPoint', { deliberationId, text: 'Mind the walrus' });
  pointed.open();
  await h.conversation.idle();

  const { log } = h.engine.services;
  const prompt = split.trim().split('\n')[0];
  expect(h.part('coordinator split').first).toContain(prompt);
  expect(log.search(prompt)).toEqual([]);
  expect(log.search('shard')).toMatchObject([{ runId: null }]);
  expect(log.search('walrus')).toMatchObject([{ excerpt: 'Mind the walrus' }]);
  expect(log.search('Three parts')).toMatchObject([{ excerpt: 'Three parts.' }]);

  const exported = exportMarkdown(h.journal, h.conversation.info());
  expect(exported).toMatch(/## Subagent coordinator: Split\n[^]*Three parts\./);
  expect(exported).not.toContain(prompt);
});
