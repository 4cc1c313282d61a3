import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { CommitPreview } from '../../src-shared/commits';
import { requireNone } from './checks.ts';
import { Died, failsWith } from './client.ts';
import type { Dice } from './dice.ts';
import { type File, isSame, LINES, type Tree } from './files.ts';
import type { Step } from './user-steps.ts';
import type { World } from './world.ts';

/** Reads the files of HEAD, or of the index. No two files ever have the same path, so a path gives the file's id. */
function readTree({ model, folder }: World, name: 'HEAD' | 'index'): Tree {
  const changed = model.entries.flatMap(({ change }) =>
    [...change].flatMap(
      ([id, { from, to }]) =>
        [
          [id, from],
          [id, to],
        ] as const,
    ),
  );
  const known = new Map([...model.head, ...model.folder, ...changed].map(([id, file]) => [file?.path, { id, file }]));
  const listing = folder.git('ls-tree', '-r', name === 'HEAD' ? name : folder.git('write-tree').trim());
  const files = listing.matchAll(/^(\d+) blob (\w+)\t(.*)$/gm).map(([, mode, blob, path]): [string, File] => {
    const { id, file } = known.get(path)!;
    const lines = folder
      .git('cat-file', 'blob', blob)
      .split('\n')
      .filter((line) => line && !line.includes('never changes'));
    requireNone('a commit garbled a file', lines.length === LINES ? [] : [`${path} has ${lines.join(', ')}`]);
    return [id, { ...file!, lines, executable: mode === '100755', ownerOnly: false }];
  });
  return new Map(files);
}

/** The parts of a file that an edit can change, each by itself. */
const partsOf = (file?: File) => [file?.path, file?.executable, ...(file?.lines ?? Array.from({ length: LINES }))];

/** Checks that whatever differs between two commits is something that an agent wrote, or that an undo took back. */
function checkAuthors({ model }: World, before: Tree, after: Tree): void {
  const wrong = [...new Set([...before.keys(), ...after.keys()])].flatMap((id) => {
    const edits = model.entries.flatMap(({ change, stands }) => {
      const { from, to } = change.get(id) ?? {};
      return stands ? [[from, to]] : [[to, from]];
    });
    const was = partsOf(before.get(id));
    return partsOf(after.get(id)).flatMap((part, at) => {
      const isTheirs = edits.some(([from, to]) => partsOf(to)[at] === part && partsOf(from)[at] !== part);
      return part === was[at] || isTheirs ? [] : `${id} has "${part}" in place of "${was[at]}"`;
    });
  });
  requireNone("a commit holds the user's work", wrong);
}

/** Checks that each line which an agent wrote is committed, unless its file was named as left out, or the user moved it. */
function checkNothingIsLeft({ model, folder }: World, { leftOut }: CommitPreview): void {
  const history = folder.git('log', '--all', '--patch', '--format=');
  const left = model.entries.flatMap(({ change, stands }) =>
    [...change].flatMap(([id, { from, to }]) => {
      const now = model.folder.get(id);
      if (!stands || !to || now?.path !== to.path || leftOut.some(({ path }) => path === to.path)) return [];
      const written = to.lines.filter((line, at) => line !== from?.lines[at] && line === now.lines[at]);
      return written.filter((line) => !history.includes(`+${line}\n`)).map((line) => `"${line}" of ${to.path}`);
    }),
  );
  requireNone("an agent's line was not committed", left);
}

/** Commits all that is offered. With `hook`, the engine is killed while that hook runs. */
async function commitAll(world: World, isOne: boolean, hook?: string): Promise<CommitPreview> {
  const { client, folder } = world;
  const preview: CommitPreview = await client.call('commit.preview', { includes: [] });
  const each = preview.changes.map(({ pieces, title }) => ({ pieces, message: title }));
  if (each.length === 0) return preview;
  const commits = isOne ? [{ pieces: each.flatMap(({ pieces }) => pieces), message: 'All of it' }] : each;
  const file = join(folder.dir, '.git', 'hooks', hook ?? '');
  if (hook) {
    folder.makeFolder('.git/hooks');
    writeFileSync(file, `#!/bin/sh\nkill -9 ${client.pid}\nexec sleep 60\n`, { mode: 0o755 });
  }
  if (isOne && preview.files.length === 0) return commitAll(world, false, hook);
  const making = client.call('commit.make', { includes: [], branch: preview.branch, anyway: true, commits });
  if (!hook) {
    const { failure } = await making;
    requireNone('a commit failed', failure ? [JSON.stringify(failure)] : []);
    return preview;
  }
  requireNone('a hook did not run', (await failsWith(Died, making)) ? [] : [hook]);
  rmSync(file);
  await world.crash();
  return preview;
}

/** Stages one changed file whole, with whatever the user and the agents have done to it. */
function stageOne({ model, folder }: World, dice: Dice): [string, File] | undefined {
  const changed = [...model.folder].filter(
    ([id, file]) => model.head.get(id)?.path === file.path && !isSame(file, model.head.get(id)),
  );
  const staged = dice.chance(0.5) ? dice.pick(changed) : undefined;
  if (staged) folder.git('add', '-f', '--', staged[1].path);
  return staged;
}

export const COMMIT_STEPS = {
  async commitWork(world, dice) {
    const { model, folder, client } = world;
    if (model.entries.length === 0) return false;
    const [isOne, hook] = [dice.chance(0.4), dice.chance(0.25) ? dice.pick(['pre-commit', 'post-commit']) : undefined];
    const staged = stageOne(world, dice);
    world.say(
      `${isOne ? 'as one' : 'one for each'}${staged ? `, with ${staged[1].path} staged` : ''}${hook ? `, killed in ${hook}` : ''}`,
    );
    const count = () => Number(folder.git('rev-list', '--count', 'HEAD'));
    const logged = () => client.transcript.events.filter(({ type }) => type === 'committed').length;
    const others = count() - logged();
    const check = async () => {
      await client.idle();
      const head = readTree(world, 'HEAD');
      const index = readTree(world, 'index');
      const wanted = new Map(staged ? [...head, staged] : head);
      const ids = [...new Set([...wanted.keys(), ...index.keys()])];
      requireNone(
        'the index is not what the user staged',
        ids.filter((id) => !isSame(wanted.get(id), index.get(id))),
      );
      requireNone(
        'the chat does not show each commit once',
        count() - logged() === others ? [] : [`${logged()} of ${count()}`],
      );
      return head;
    };

    if (hook) {
      await commitAll(world, isOne, hook);
      await check();
    }
    const preview = await commitAll(world, isOne);
    const head = await check();
    checkAuthors(world, model.head, head);
    checkNothingIsLeft(world, preview);
    const again: CommitPreview = await client.call('commit.preview', { includes: [] });
    requireNone(
      'work is offered for a commit twice',
      again.changes.flatMap(({ files }) => files.map(({ path }) => path)),
    );
    if (preview.changes.length > 0) world.count("commits of the agents' work");
    // The other steps expect an empty index, and a stash that fits HEAD.
    folder.git('reset', '-q');
    model.head = head;
    model.stash = undefined;
  },
} satisfies Record<string, Step>;
