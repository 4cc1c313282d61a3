import { expect, test } from 'vitest';
import { definition } from '../agents/testing/home';
import { harness } from '../orchestrator/testing/harness';
import { put } from '../tools/testing/workbench';

test('@name for an agent that is missing, broken or switched off is refused, and no model hears of it', async () => {
  const h = await harness({}, { files: { '.claude/agents/bad.md': definition('tools: [Read') } });
  put(h.userDir, { '.claude/agents/away.md': definition('') });
  h.set('otherProducts.homeFolders', false);
  await expect(h.send('@scuot look')).rejects.toThrow('Did you mean @scout?');
  await expect(h.send('@bad look')).rejects.toThrow(/bad\.md: Line 3/);
  await expect(h.send('@away look')).rejects.toThrow('no agent or file named away');
  expect([h.journal.events, h.server.requests]).toEqual([[], []]);
});

test("@name with spaces reaches Codex's agent in the home folder, which only reads", async () => {
  const h = await harness({ look: ['seen'], main: ['relayed'] });
  const toml = 'name = "Shed, Tidy"\ndescription = "x"\nsandbox_mode = "read-only"\ndeveloper_instructions = "Sweep."';
  put(h.userDir, { '.codex/agents/a.toml': toml });
  await h.turn('@shed, tidy look');
  expect(h.requestsOf('look')[0].system).toContain('Sweep.');
  expect(h.run('look').tools).toEqual(['read_file', 'glob', 'grep', 'git_read', 'web_fetch']);
});
