import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { eventBodySchema } from '../../../src-shared/log/events';
import { sizeOf } from '../../worktrees/files';
import { git } from '../../worktrees/testing/world';
import { keptStateOf } from '../outside/process/program';
import { delegates, drive, harness, isMain, newChat, runs, writes } from '../testing/harness';
import { diskUsage } from './disk';
import { needsOf } from './needs';

/** The main agent hands the user's message on as a goal, and each subagent writes a file of that name. */
async function twoConversations(wait?: Promise<void>) {
  const h = await harness(
    async (request) => {
      const goal = request.first.split('\n')[0];
      if (request.step > 0) return 'done';
      if (isMain(request)) return delegates([{ goal: /work-\w+/.exec(request.first)[0] }]);
      if (goal === 'work-slow') await wait;
      return goal === 'work-huge' ? runs('truncate -s 1100M out.bin') : writes(goal, `content of ${goal}`);
    },
    { settings: { mode: 'work-along' } },
  );
  h.setProject('subagentTerminal', true);
  const store = () => fs.globSync(join(h.home, 'stores/*/objects/..'))[0];
  return {
    ...h,
    other: newChat(h.engine, h.dir),
    stored: () => git(store(), 'cat-file', '--batch', '--batch-all-objects'),
    left: (pattern: string) => fs.globSync(pattern, { cwd: h.home }),
    async remove({ conversation }) {
      await h.engine.delete(conversation.info().id);
      await h.engine.housekeeping.round();
    },
  };
}

test("deleting a conversation frees its snapshots and no other's, and the last one takes the store along", async () => {
  const h = await twoConversations();
  await h.turn('work-gone');
  await h.other.turn('work-kept');
  expect(h.stored()).toContain('content of work-gone');
  await h.remove(h);
  expect(h.stored()).not.toContain('content of work-gone');
  await h.other.land(['work-kept']);
  await h.other.undo('work-kept');
  expect(h.other.run('work-kept').landing.state).toBe('undone');

  await h.remove(h.other);
  expect(h.left('{stores/*/objects,worktrees/*,locks/conversation-*,deleted/*}')).toEqual([]);
  expect(fs.readFileSync(join(h.home, 'muster.db')).includes('work-')).toBe(false);
  const next = newChat(h.engine, h.dir);
  await next.turn('work-next');
  await next.land(['work-next']);
  expect(h.read('work-next')).toBe('content of work-next');
});

test("an outside agent's kept state counts as space in use, and goes with its conversation alone", async () => {
  const h = await twoConversations();
  const [gone, kept] = [h, h.other].map(({ conversation }) => keptStateOf(h.home, conversation.info().id, null));
  await h.turn('work-gone');
  for (const dir of [gone, kept]) fs.mkdirSync(dir, { recursive: true });
  fs.writeFileSync(join(gone, 'session'), Buffer.alloc(5_000_000));
  expect((await diskUsage(h.engine)).bytes).toBeGreaterThan(5_000_000);
  await h.remove(h);
  expect([gone, kept].map(fs.existsSync)).toEqual([false, true]);
});

test('while the project is at work or open in another process, freeing waits, and then happens by itself', async () => {
  const gate = Promise.withResolvers<void>();
  const h = await twoConversations(gate.promise);
  await h.turn('work-gone');
  await h.other.send('work-slow');
  await h.requested('work-slow');
  await h.remove(h);
  expect(fs.readFileSync(join(h.home, 'muster.db')).includes('work-gone')).toBe(false);
  const second = h.start();
  await second.services.worktrees.project(h.dir).snapshot();
  gate.resolve();
  await h.other.conversation.idle();
  await h.engine.close();
  expect(h.stored()).toContain('content of work-gone');

  await second.housekeeping.round();
  expect(h.stored()).not.toContain('content of work-gone');
  await drive(second, h.other.conversation.info().id).land(['work-slow']);
  expect(h.read('work-slow')).toBe('content of work-slow');
});

test('no snapshot goes while a conversation of the project has an event that cannot be read', async () => {
  const h = await twoConversations();
  await h.other.turn('work-kept');
  using database = new DatabaseSync(join(h.home, 'muster.db'));
  database.exec(`UPDATE events SET body = '{"type":' WHERE body LIKE '%run_captured%'`);
  await h.remove(h);
  expect(h.stored()).toContain('content of work-kept');
});

test.skipIf(process.platform !== 'linux')(
  'a worktree that could not be captured stays until its conversation goes',
  async () => {
    const h = await twoConversations();
    h.conversation.update({ mode: 'hands-off' });
    await h.turn('work-huge');
    await h.remove(h.other);
    expect(h.left('worktrees/*/*/out.bin')).toHaveLength(1);
    await h.remove(h);
    expect(h.left('worktrees/*')).toEqual([]);
  },
);

test('versions of a growing file are stored as their differences while work goes on, and each can be read', async () => {
  const h = await twoConversations(new Promise(() => {}));
  h.write({ 'server.out': randomBytes(1_500_000) });
  await h.send('work-slow');
  await h.requested('work-slow');
  const project = h.conversation.project.folder();
  const trees = [await project.snapshot()];
  for (let line = 0; line < 4; line++) {
    fs.appendFileSync(join(h.dir, 'server.out'), 'line\n');
    trees.push(await project.snapshot());
  }
  await h.engine.housekeeping.round();
  expect((await sizeOf(join(h.home, 'stores'))).bytes).toBeLessThan(2_000_000);
  for (const result of trees.slice(1)) expect(await project.files({ base: trees[0], result })).toHaveLength(1);
});

test('idle worktrees go after two weeks, and a store that has no conversation after a month', async () => {
  const h = await twoConversations();
  await h.conversation.project.folder().warm(1);
  await h.engine.close();
  const launchAfter = async (days: number) => {
    const then = new Date(Date.now() - days * 24 * 3600 * 1000);
    for (const path of h.left('stores/*/{users,slots/*/idle}')) fs.utimesSync(join(h.home, path), then, then);
    await h.start().housekeeping.round();
    return [h.left('worktrees/*/*').length, h.left('stores/*/objects').length];
  };
  expect([await launchAfter(13), await launchAfter(15), await launchAfter(31)]).toEqual([
    [1, 1],
    [0, 1],
    [0, 0],
  ]);
});

test('a tree is kept whichever text field of whichever event names it', async () => {
  const h = await harness({});
  const ids: string[] = [];
  const example = (schema) => {
    if (schema.const) return schema.const;
    if (schema.anyOf ?? schema.oneOf) return Object.assign({}, (schema.anyOf ?? schema.oneOf).map(example));
    if (schema.properties)
      return Object.fromEntries(Object.entries(schema.properties).map(([key, value]) => [key, example(value)]));
    if (schema.items) return [example(schema.items)];
    return schema.type === 'string' ? ids[ids.push(String(ids.length).padStart(40, 'a')) - 1] : null;
  };
  const { log } = h.engine.services;
  const { id } = h.conversation.info();
  const bodies = eventBodySchema.options.map((each) => example(z.toJSONSchema(each, { unrepresentable: 'any' })));
  log.appendAll(id, [...Array(150).fill({ type: 'main_started' }), ...bodies]);
  expect(ids.length).toBeGreaterThan(100);
  expect([...(await needsOf(log, [id])).objects]).toEqual(ids);
});
