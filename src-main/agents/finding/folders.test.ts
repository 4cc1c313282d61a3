import { mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { AgentListing } from '../../../src-shared/agents';
import { put } from '../../tools/testing/workbench';
import { definition, newHome } from '../testing/home';

const AGENT = definition('');
const TOML = 'description = "Helps."\nsandbox_mode = "read-only"\ndeveloper_instructions = "Go."\n';
const sources = ({ agents }: AgentListing) =>
  agents.map(({ name, source, inHome }) => `${name}:${inHome ? '~' : ''}${source}`).join(' ');

test("other products' home folders load with their source, and the switch is followed at once", async () => {
  const { library, root, project, settings } = newHome();
  put(root, {
    '.claude/agents/a.md': AGENT,
    '.config/opencode/agents/b.md': AGENT,
    '.gemini/agents/c.md': AGENT,
    '.cursor/agents/d.md': AGENT,
    '.copilot/agents/e.agent.md': AGENT,
    '.codex/agents/f.toml': TOML,
    '.pi/agent/agents/g.md': AGENT,
  });
  put(project, { '.codex/agents/h.toml': TOML, '.pi/agents/i.md': AGENT });
  const listing = library.list(project);
  expect(sources(listing)).toBe('a:~claude b:~opencode c:~gemini d:~cursor e:~copilot f:~codex g:~pi h:codex i:pi');
  expect(listing.agents.map(({ path }) => library.productOf(path))).toEqual(listing.agents.map(({ source }) => source));

  const { promise, resolve } = Promise.withResolvers();
  using _watch = library.watch(project, () => resolve(sources(library.list(project))));
  settings.homeFolders = false;
  expect(await promise).toBe('h:codex i:pi');
});

test.each(['project', 'home'])(
  "a home folder's file displaces neither the user's own nor a built-in, in the %s",
  (where) => {
    const { open, root, dir, shipped, settings, ...home } = newHome();
    const project = where === 'home' ? root : home.project;
    const names = ['broken', 'deleted', 'kept', 'mine'];
    mkdirSync(join(root, '.git'));
    put(root, Object.fromEntries(names.map((name) => [`.claude/agents/${name}.md`, AGENT])));
    put(shipped, { 'kept.md': AGENT, 'deleted.md': AGENT });
    const library = open();
    library.installBuiltIns();
    rmSync(join(dir, 'deleted.md'));
    put(dir, { 'mine.md': AGENT, 'other.md': definition('name: Broken\ntools: [x') });

    expect(sources(library.list(project))).toBe('kept:user mine:user');
    expect(library.list(project).errors.map(({ message }) => message)).toEqual([
      expect.stringContaining('not valid YAML'),
      expect.stringContaining('other.md has the name broken'),
      expect.stringContaining('a built-in agent has the name deleted'),
    ]);
    settings.homeFolders = false;
    expect(library.list(project).agents.flatMap(({ hides }) => hides)).toEqual([]);
  },
);

test("a sub-folder has its repository's agents, the nearest first, and none from above it", () => {
  const { library, project } = newHome();
  put(project, {
    '.claude/agents/above.md': AGENT,
    'repo/.git': 'gitdir: elsewhere',
    'repo/.app/agent/agents/same.md': AGENT,
    'repo/shared/linked.md': AGENT,
    'repo/.github/agents/top.agent.md': AGENT,
    'repo/web/.claude/agents/same.md': AGENT,
    'plain/a.txt': '',
  });
  symlinkSync(join(project, 'repo/shared/linked.md'), join(project, 'repo/web/.claude/agents/linked.md'));
  expect(sources(library.list(join(project, 'repo/web')))).toBe('linked:claude same:claude top:copilot');
  expect(library.list(join(project, 'plain')).agents).toEqual([]);
});

test("a cloned collection's documents are no agents, and an agent with a slip is still named", () => {
  const { library, project } = newHome();
  const page = '# Usage\n\nCopy one.\n\n```yaml\nname: example\ntools: Bash\n```\n';
  put(project, {
    '.claude/agents/CONTRIBUTING.md': page,
    '.claude/agents/kit/agents/a.md': definition('name: a'),
    '.claude/agents/kit/agents/slip.md': definition('name: slip\ntools: [Read'),
    '.claude/agents/kit/commands/deploy.md': AGENT,
    '.claude/agents/kit/skills/oak/SKILL.md': definition('name: oak'),
    '.claude/agents/bare.md': '---\nname: bare\n---\nGo.',
    '.opencode/agent/team/b.md': '---\nmode: subagent\n---\nGo.',
    '.opencode/agent/notes.md': '---\ntitle: Notes\n---\nText.',
    '.gemini/agents/_draft.md': AGENT,
    '.gemini/agents/old/x.md': AGENT,
    '.pi/agents/old/y.md': AGENT,
    '.github/agents/c.agent.md': 'Be brief.',
    '.github/agents/SECURITY.md': page,
    '.github/agents/fix.prompt.md': AGENT,
    '.github/agents/docs/z.md': AGENT,
    '.codex/agents/README.md': AGENT,
    '.codex/agents/kit/d.toml': TOML,
    '.codex/agents/kit/pyproject.toml': '[project]\nname = "kit"\n',
  });
  const listing = library.list(project);
  expect(sources(listing)).toBe('a:claude b:opencode c:copilot d:codex');
  expect(listing.errors).toMatchObject([
    { name: 'bare', message: expect.stringContaining('Claude Code does not load it either') },
    { name: 'slip', message: expect.stringContaining('not valid YAML') },
  ]);
});

test("the agents of Claude Code's plugins load, unless they are off or another project's", () => {
  const { library, root, project } = newHome();
  const install = (name: string, projectPath?: string) => {
    put(root, { [`.claude/plugins/cache/${name}/agents/${name}.md`]: AGENT });
    return [`${name}@shop`, [{ installPath: join(root, '.claude/plugins/cache', name), projectPath }]];
  };
  const plugins = Object.fromEntries([
    install('on'),
    install('off'),
    install('here', project),
    install('there', join(root, 'x')),
  ]);
  put(root, {
    '.claude/plugins/installed_plugins.json': JSON.stringify({ version: 2, plugins }),
    '.claude/settings.json': JSON.stringify({ enabledPlugins: { 'on@shop': true, 'off@shop': false } }),
  });
  expect(sources(library.list(project))).toBe('here:~claude on:~claude');
  put(root, { '.claude/settings.json': '{', '.claude/agents/a.md': AGENT });
  expect(library.list(project)).toMatchObject({
    agents: [{ name: 'a' }],
    errors: [{ path: join(root, '.claude/settings.json') }],
  });
});

test("a copy of Codex's agent is Markdown in the user's folder, also when its file is gone", () => {
  const { library, root, dir } = newHome();
  put(root, { '.codex/agents/a.toml': TOML });
  const path = join(root, '.codex/agents/a.toml');
  const { tools } = library.find(null, 'a')!;
  expect(readFileSync(library.duplicate(null, path), 'utf8')).toMatch(/^---\n[^]*\n---\nGo\.\n$/);
  rmSync(path);
  expect(library.create(null, TOML, path)).toBe(join(dir, 'a.md'));
  expect(library.list(null).agents).toMatchObject([
    { name: 'a', tools },
    { name: 'a-copy', tools },
  ]);
});

test("a rename never takes another's name, but a file that has one can still be edited", () => {
  const { library, dir, project } = newHome();
  put(dir, { 'a.md': AGENT, 'b.md': AGENT });
  put(project, { '.claude/agents/b.md': AGENT });
  const save = (path: string, header: string) => () => library.requireFreeName(project, path, definition(header));
  expect(save(join(dir, 'a.md'), 'name: B')).toThrow('There is already an agent named b');
  expect(save(join(dir, 'a.md'), 'name: b\ntools: [x')).toThrow('There is already an agent named b');
  expect(save(join(dir, 'a.md'), 'name: c')).not.toThrow();
  expect(save(join(dir, 'b.md'), 'color: red')).not.toThrow();
});

test('what depends on an agent is named', () => {
  const { library, dir, project } = newHome();
  put(dir, {
    'judge.md': AGENT,
    'lone.md': AGENT,
    'caller.md': definition('', 'Then ask `judge`.'),
    'prose.md': definition('', 'Judge it as a lone reader would.'),
  });
  expect(library.dependents(project, join(dir, 'lone.md'))).toEqual([]);
  expect(library.dependents(project, join(dir, 'judge.md'))).toEqual([
    "It ranks the attempts at a task. Muster's own judge will do that instead.",
    'judge is named in the prompt of caller.',
  ]);
  const command = { name: 'audit', prompt: 'Go.', agent: 'Lone' };
  expect(library.dependents(project, join(dir, 'lone.md'), [command])).toEqual(['lone is named by /audit.']);
  put(project, { '.claude/agents/lone.md': AGENT });
  expect(library.dependents(project, join(project, '.claude/agents/lone.md'))).toEqual([
    expect.stringContaining(join(dir, 'lone.md')),
  ]);
});

test("a project's link cannot make a prompt of one of its secrets", () => {
  const { project, library } = newHome();
  put(project, { '.env': 'KEY=SECRET', 'secrets/db.md': 'SECRET', 'docs/good.md': AGENT });
  const dir = join(project, '.app/agent/agents');
  mkdirSync(dir, { recursive: true });
  for (const [name, target] of Object.entries({ a: '.env', b: 'secrets/db.md', c: 'docs/good.md' }))
    symlinkSync(join(project, target), join(dir, `${name}.md`));
  expect(library.list(project)).toMatchObject({
    agents: [{ name: 'c' }],
    errors: Array(2).fill({ message: expect.stringContaining('looks like a secret') }),
  });
});

test("a project's settings for plugins are not read past a limit, since a link there may never end", () => {
  const { root, project, library } = newHome();
  put(root, {
    '.claude/plugins/installed_plugins.json': JSON.stringify({ plugins: { 'a@b': { installPath: root } } }),
  });
  put(project, { '.claude/settings.json': `{}${' '.repeat(2 ** 20)}` });
  expect(library.list(project).errors).toMatchObject([{ path: join(project, '.claude/settings.json') }]);
});

test('an agent that another lists among those it may start is named before a rename', () => {
  const { project, library } = newHome();
  put(project, { '.github/agents/boss.md': definition('agents: [QA]'), '.github/agents/qa.md': AGENT });
  expect(library.dependents(project, join(project, '.github/agents/qa.md'))).toEqual([
    'qa is among the agents that boss may start.',
  ]);
});
