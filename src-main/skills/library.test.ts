import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { type Files, write } from '../worktrees/testing/world';
import { listingOf, preloadLibrary, readLibrary } from './library';

const skill = (description: string, fields = '') => `---\ndescription: ${description}\n${fields}---\nDo it.\n`;

function disk(files: Files, links: Record<string, string> = {}) {
  const top = realpathSync.native(mkdtempSync(join(tmpdir(), 'muster-skills-')));
  onTestFinished(() => rmSync(top, { recursive: true, force: true }));
  write(top, { 'repo/.git/HEAD': '', ...files });
  for (const [path, target] of Object.entries(links)) {
    mkdirSync(dirname(join(top, path)), { recursive: true });
    symlinkSync(join(top, target), join(top, path));
  }
  const read = (project = 'repo', userHome: string | null = join(top, 'user')) => {
    const library = readLibrary({ home: join(top, 'muster'), userHome }, join(top, project));
    return { ...listingOf(library), folders: library.folders.map((folder) => relative(top, folder)) };
  };
  return { top, read };
}

test("skills and commands load from each folder, and from the repository's root", () => {
  const { read } = disk({
    'repo/web/.app/agent/skills/a/SKILL.md': skill('A'),
    'repo/.agents/skills/b/SKILL.md': skill('B'),
    'repo/.claude/skills/collection/skills/c/skill.md': skill('C'),
    'repo/.claude/skills/collection/skills/c/examples/SKILL.md': skill('Only an example'),
    'repo/.claude/commands/git/d.md': 'D',
    'repo/.claude/commands/README.md': 'About these',
    'muster/agent/skills/e/SKILL.md': skill('E'),
    'muster/agent/commands/f.md': 'F',
    'user/.agents/skills/g/SKILL.md': skill('G'),
    'user/.claude/commands/h.md': 'H',
  });
  expect(read('repo/web').entries.map(({ slash, source, inHome }) => [slash, source, inHome])).toEqual([
    ['a', 'muster', false],
    ['b', 'agents', false],
    ['c', 'claude', false],
    ['e', 'muster', true],
    ['f', 'muster', true],
    ['g', 'agents', true],
    ['git:d', 'claude', false],
    ['h', 'claude', true],
  ]);
  expect(read('repo', null).entries.map(({ name }) => name)).toEqual(['b', 'c', 'e', 'f', 'git:d']);
});

test("the project's wins a name, then the user's own, and a built-in command is never displaced", () => {
  const { read } = disk({
    'repo/.claude/skills/a/SKILL.md': skill('Project'),
    'muster/agent/skills/a/SKILL.md': skill('Own'),
    'muster/agent/commands/b.md': 'Own',
    'user/.claude/skills/b/SKILL.md': skill('Claude'),
    'repo/.claude/commands/Debate.md': 'Argue',
  });
  const { entries } = read();
  expect(entries.map(({ slash, description }) => `${slash} ${description}`).sort()).toEqual([
    'a Project',
    'b Own',
    'command:Debate Argue',
    'skill:b Claude',
  ]);
  expect(entries[0].warnings).toEqual([expect.stringMatching(/takes the place of .*muster/)]);
});

test('a broken file is named with its cause, and the others load', () => {
  const { top, read } = disk(
    {
      'repo/.agents/skills/good/SKILL.md': skill('Good'),
      'repo/.agents/skills/open/SKILL.md': '---\nname: open\n',
      'repo/.agents/skills/loose.md': skill('Loose'),
      'repo/.claude/commands/huge.md': 'x'.repeat(300_000),
    },
    { 'repo/.agents/skills/gone': 'nowhere', 'repo/.agents/skills/more/round': 'repo/.agents/skills' },
  );
  const { entries, errors } = read();
  expect(entries.map(({ name }) => name)).toEqual(['good']);
  expect(Object.fromEntries(errors.map(({ path, message }) => [relative(top, path), message]))).toEqual({
    [join('repo/.agents/skills/gone')]: expect.stringContaining('leads nowhere'),
    [join('repo/.agents/skills/loose.md')]: expect.stringContaining('A skill is a folder'),
    [join('repo/.agents/skills/open/SKILL.md')]: expect.stringContaining('never closed'),
    [join('repo/.claude/commands/huge.md')]: expect.stringContaining('over the limit'),
  });
});

test("a project's links stay inside it, and the user's lead anywhere and count once", () => {
  const { read } = disk(
    { 'elsewhere/a/SKILL.md': skill('A'), 'private/b/SKILL.md': skill('B'), 'private/diary.md': 'Dear diary' },
    {
      'user/.agents/skills/a': 'elsewhere/a',
      'user/.claude/skills/a': 'user/.agents/skills/a',
      'repo/.agents/skills/b': 'private/b',
      'repo/.claude/skills/c/SKILL.md': 'private/b/SKILL.md',
      'repo/.claude/commands/diary.md': 'private/diary.md',
    },
  );
  const { entries, errors, folders } = read();
  expect(entries).toMatchObject([{ name: 'a', warnings: [] }]);
  expect(errors.map(({ name, message }) => [name, /leads out of the project/.test(message)])).toEqual([
    ['b', true],
    ['c', true],
    ['diary', true],
  ]);
  expect(folders).toEqual([join('elsewhere/a')]);
});

test("a project's links open neither its secrets nor the rest of its repository", () => {
  const { read } = disk(
    { 'repo/SKILL.md': skill('Whole'), 'repo/.env': 'KEY=SECRET', 'repo/web/a.txt': '' },
    { 'repo/.agents/skills/whole': 'repo', 'repo/.claude/skills/keys/SKILL.md': 'repo/.env' },
  );
  expect(read('repo/web')).toMatchObject({
    entries: [{ name: 'whole' }],
    errors: [{ name: 'keys', message: expect.stringContaining('not Markdown') }],
    folders: [],
  });
});

test('an edit is seen at once', () => {
  const { top, read } = disk({ 'repo/.claude/commands/a.md': 'One' });
  expect(read().entries[0].description).toBe('One');
  write(top, { 'repo/.claude/commands/a.md': 'Two' });
  expect(read().entries[0].description).toBe('Two');
});

test("the user's links open their skills, and not whatever lies around those", () => {
  const { top, read } = disk(
    {
      'user/dotfiles/a/SKILL.md': skill('A'),
      'user/Documents/SKILL.md': skill('B'),
      'user/stow/c/SKILL.md': skill('C'),
      'user/SKILL.md': skill('D'),
    },
    {
      'user/.agents/skills': 'user/dotfiles',
      'user/.claude/skills/b/SKILL.md': 'user/Documents/SKILL.md',
      'user/.claude/skills/c/SKILL.md': 'user/stow/c/SKILL.md',
      'user/.claude/skills/d': 'user',
    },
  );
  vi.stubEnv('MUSTER_USER_HOME', join(top, 'user'));
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(read().folders).toEqual(['user/dotfiles/a', 'user/.claude/skills', 'user/stow/c'].map((path) => join(path)));
});

test('a command that has a link for a short name answers to both', () => {
  const { read } = disk(
    { 'user/.claude/commands/review.md': 'Review' },
    {
      'user/.claude/commands/r.md': 'user/.claude/commands/review.md',
      'muster/agent/commands': 'user/.claude/commands',
    },
  );
  expect(read().entries).toMatchObject([
    { slash: 'r', warnings: [] },
    { slash: 'review', warnings: [] },
  ]);
});

test("with the home as the project, other products' folders there follow the switch", () => {
  const { top, read } = disk({ 'user/.claude/commands/a.md': 'A', 'user/.agents/skills/b/SKILL.md': skill('B') });
  vi.stubEnv('MUSTER_USER_HOME', join(top, 'user'));
  onTestFinished(() => void vi.unstubAllEnvs());
  expect([read('user').entries.length, read('user', null).entries.length]).toEqual([2, 0]);
});

test('other work goes on while hundreds of skills are parsed', async () => {
  const names = Array.from({ length: 300 }, (_, n) => `repo/.agents/skills/s${n}/SKILL.md`);
  const { top } = disk(Object.fromEntries(names.map((name) => [name, skill('S')])));
  // Each look at the clock finds it a millisecond on, however fast the machine is.
  let now = performance.now();
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now++);
  onTestFinished(() => clock.mockRestore());
  const other = vi.fn();
  setImmediate(other);
  await preloadLibrary({ home: join(top, 'muster'), userHome: null }, join(top, 'repo'));
  expect(other).toHaveBeenCalled();
});
