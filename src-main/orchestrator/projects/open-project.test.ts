import { join } from 'node:path';
import { expect, test } from 'vitest';
import { repository } from '../../worktrees/testing/world';
import { harness } from '../testing/harness';
import { OpenProject } from './open-project';

test("a conversation that works in another folder still has its project's settings", async () => {
  const h = await harness(() => 'unused');
  const dir = join(h.machine.top, 'elsewhere');
  repository(dir, { 'other.md': 'other\n' });
  const { settings, worktrees, terminals } = h.engine.services;
  const opening = { path: h.dir, dir, isScratch: false, mode: 'work-along' };
  const project = new OpenProject(settings, worktrees, terminals, () => opening);

  h.setProject('landing', { verifyCommand: 'make check' });
  project.remember('setupCommand', 'make deps');
  expect(project.commands()).toEqual({ command: 'make check', setup: 'make deps' });
  expect(Object.keys(settings.current().projects)).toEqual([h.dir]);
  expect(project.folder().dir).toBe(dir);
});
