import { appendFileSync, existsSync, renameSync, rmSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { fromCondaForge } from '../../../real/projects/toolchains';
import { commit, git, lines, repository } from '../../worktrees/testing/world';
import { call, runs, writes } from '../testing/harness';
import { committing } from './testing/committing';

interface Kind {
  init?: string[];
  clone?: string[];
  config?: string;
  isSparse?: boolean;
}

const KINDS: Record<string, Kind> = {
  reftable: { clone: ['--ref-format=reftable'] },
  sha256: { init: ['--object-format=sha256'] },
  'sparse, with a sparse index': { isSparse: true },
  'without old files': { clone: ['--filter=blob:none'] },
  'without old trees': { clone: ['--filter=tree:0'] },
  'sparse and without old files': { clone: ['--filter=blob:none', '--sparse'], isSparse: true },
  'reftable and sha256 by default': { config: '[init]\ndefaultRefFormat = reftable\ndefaultObjectFormat = sha256\n' },
};

let newest: string;
beforeAll(async () => void (newest = process.platform === 'linux' ? await fromCondaForge('git', 'git') : ''), 600_000);

/** Replaces the project with a clone of this kind, which the newest git has made. Muster finds that git too. */
async function cloned({ init = [], clone = [], config = '', isSparse = false }: Kind) {
  vi.stubEnv('PATH', newest + delimiter + process.env.PATH);
  const h = await committing({});
  appendFileSync(join(h.machine.user, '.gitconfig'), config);
  const first = { 'src/a': lines({ 5: 'oldest' }), 'src/b': 'b\n', 'far/and/away': 'far\n' };
  const remote = repository(join(h.machine.top, 'remote'), first, ...init);
  commit(remote, { 'src/a': lines() });
  git(remote, 'config', 'uploadpack.allowFilter', 'true');
  rmSync(h.dir, { recursive: true });
  git(h.machine.top, 'clone', '--quiet', ...clone, pathToFileURL(remote).href, h.dir);
  if (isSparse) h.git('sparse-checkout', 'set', '--cone', '--sparse-index', 'src');
  return { ...h, remote, resultsOf: (goal: string) => h.requestsOf(goal).flatMap(({ results }) => results) };
}

describe.runIf(process.platform === 'linux')('the newest git', () => {
  test.each(Object.entries(KINDS))(
    'work lands, is undone, and is committed here and on a branch: %s',
    async (_, kind) => {
      const h = await cloned(kind);
      h.write({ 'src/a': lines({ 1: 'user' }), 'src/staged': 'staged\n' });
      h.git('add', 'src/staged');
      h.machine.guard(h.dir);
      const before = h.contents();

      await h.lands('Edit', [
        runs('git status --short && git log -p -- src/a | grep -x -- -oldest && git blame -s src/a | wc -l'),
        call('git_read', { command: 'show', ref: 'HEAD~:src/a' }),
        call('git_read', { command: 'diff' }),
        runs('git stash -q && git stash pop -q && git switch -qc side && git commit -qam Mine && git log --format=%s'),
        writes('src/a', lines({ 1: 'user', 9: 'subagent' })),
        writes('src/new', 'new\n'),
      ]);
      expect(h.resultsOf('Edit').slice(0, 4)).toEqual([
        expect.stringMatching(/^ M src\/a\nA  src\/staged\n-oldest\n9\n/),
        lines({ 5: 'oldest' }),
        expect.stringContaining('+user'),
        expect.stringMatching(/^Mine\nCommit\nCommit\n/),
      ]);
      const landed = { ...before, 'src/a': lines({ 1: 'user', 9: 'subagent' }), 'src/new': 'new\n' };
      expect(h.contents()).toEqual(landed);
      await h.undo('Edit');
      expect(h.contents()).toEqual(before);
      await h.undo('Edit', { redo: true });
      expect(h.contents()).toEqual(landed);
      await h.preview();

      h.machine.unguard();
      await h.commitAll('Edit');
      expect(h.git('show', '--format=%s', '--name-only')).toBe('Edit\n\nsrc/a\nsrc/new\n');
      expect(h.show('src/a')).toBe(lines({ 9: 'subagent' }));
      expect(h.status()).toEqual([' M src/a', 'A  src/staged']);

      const branch = h.chatIn(h.dir);
      await branch.command('branch.start', { name: 'feature' });
      expect(existsSync(join(branch.conversation.project.dir, 'far'))).toBe(!kind.isSparse);
      await branch.lands('More', [runs('git branch --show-current && git show HEAD~2:src/a >src/b')]);
      expect(h.resultsOf('More')).toEqual([expect.stringMatching(/^feature\n/)]);
      await branch.commitAll('More');
      expect(h.git('show', '--format=%s', '--name-only', 'feature')).toBe('More\n\nsrc/b\n');
      expect(h.show('src/b', 'feature')).toBe(lines({ 5: 'oldest' }));
      expect(h.contents()).toEqual(landed);
    },
  );

  test('work on a file that a sparse, partial clone has never fetched lands, and can be committed', async () => {
    const h = await cloned(KINDS['sparse and without old files']);
    h.machine.guard(h.dir);
    await h.lands('Far', [runs('git sparse-checkout add far'), writes('far/and/away', 'far\nmore\n')]);
    expect(h.run('Far')).toMatchObject({ landing: { state: 'landed' } });
    expect(h.read('far/and/away')).toBe('far\nmore\n');

    h.machine.unguard();
    await h.commitAll('Far');
    expect(h.show('far/and/away')).toBe('far\nmore\n');
  });

  test('a plain folder is worked in where new repositories default to reftable and sha256', async () => {
    const h = await cloned(KINDS['reftable and sha256 by default']);
    rmSync(join(h.dir, '.git'), { recursive: true });
    await h.lands('Edit', [runs('git add -A && git commit -qm First && git init -q lib && echo new >lib/file')]);
    expect(h.read('lib/file')).toBe('new\n');
  });

  test("where a partial clone's remote is gone, work lands, and the cause and a cure that works are given", async () => {
    const h = await cloned(KINDS['without old files']);
    renameSync(h.remote, `${h.remote}-away`);
    h.machine.guard(h.dir);
    const reading = [runs('git show HEAD~:src/a'), call('git_read', { command: 'show', ref: 'HEAD~:src/a' })];
    await h.lands('Away', [...reading, writes('src/b', 'changed\n')]);
    const explained = expect.stringMatching(/partial clone.*`git fetch --refetch --no-filter`/);
    expect(h.resultsOf('Away').slice(0, 2)).toEqual([explained, explained]);
    expect(h.read('src/b')).toBe('changed\n');

    renameSync(`${h.remote}-away`, h.remote);
    h.machine.asUser(() => h.git('fetch', '--refetch', '--no-filter'));
    rmSync(h.remote, { recursive: true });
    await h.lands('Cured', reading);
    expect(h.resultsOf('Cured')).toEqual([expect.stringContaining('oldest'), expect.stringContaining('oldest')]);
  });
});
