import { join } from 'node:path';
import { expect, test } from 'vitest';
import { EVERYTHING } from '../../tools/mcp/testing/programs';
import { write } from '../../worktrees/testing/world';
import { harness, isMain, textOf } from '../testing/harness';

const FILES = {
  '.claude/commands/review.md': '---\nargument-hint: [pr]\n---\nREVIEW-PR $ARGUMENTS',
  '.claude/commands/git/sync.md': 'SYNC-IT',
  '.claude/commands/git/clean.md': 'CLEAN-GIT',
  '.claude/commands/build/clean.md': 'CLEAN-BUILD',
  '.claude/commands/debate.md': 'MY-DEBATE',
  '.claude/commands/deploy.md': '---\ndescription: Ships\n',
  '.agents/skills/oak/SKILL.md': '---\nname: saw\ndisable-model-invocation: true\n---\nSAW $0 by ${CLAUDE_SKILL_DIR}',
  '.agents/skills/lore/SKILL.md': '---\nuser-invocable: false\n---\nLORE',
};
const start = (options = {}) => harness(() => 'Done.', { files: FILES, ...options });
const userMessages = (h) => h.journal.all('message').filter(({ origin }) => origin === 'user');

test('the log keeps what was typed, the model reads the prompt, and Retry reads the file afresh', async () => {
  const h = await start();
  await h.turn('/review 42');
  expect(userMessages(h)).toMatchObject([{ text: '/review 42' }]);
  expect(h.conversation.info().title).toBe('/review 42');
  expect(h.mainText()).toContain('REVIEW-PR 42');

  h.write({ '.claude/commands/review.md': 'LOOK-AGAIN $ARGUMENTS' });
  await h.turn('/review 42', { replaces: h.journal.spending.turnId });
  expect(h.mainText()).toContain('LOOK-AGAIN 42');
  expect(h.mainText()).not.toContain('REVIEW-PR');
});

test('a command answers to its short name, a skill to its folder, and a displaced one to its kind', async () => {
  const h = await start();
  for (const [typed, read] of [
    ['/git:clean', 'CLEAN-GIT'],
    ['/SYNC', 'SYNC-IT'],
    ['/saw pine', `SAW pine by ${h.dir}`],
    ['/oak elm', 'SAW elm'],
    ['/command:debate', 'MY-DEBATE'],
  ]) {
    await h.turn(typed);
    expect(h.server.requests.at(-1).last.text, typed).toContain(read);
  }
  expect((await h.command('skills.commands')).map(({ name }) => name)).toEqual(
    expect.arrayContaining(['review', 'git:sync', 'saw', 'command:debate']),
  );
  expect((await h.command('skills.commands')).map(({ name }) => name)).not.toContain('lore');
});

test('a command that is broken, mistyped, ambiguous or not for the user is refused, and nothing is sent', async () => {
  const h = await start();
  write(h.home, { 'agent/commands/deploy.md': 'ANOTHER-DEPLOY' });
  await expect(h.send('/deploy')).rejects.toThrow(
    /deploy\.md does not load\. Line 1: The front matter is never closed/,
  );
  await expect(h.send('/reveiw 42')).rejects.toThrow('Did you mean /review?');
  await expect(h.send('/clean')).rejects.toThrow('could be /build:clean, /git:clean');
  await expect(h.send('/lore')).rejects.toThrow('user-invocable: false');
  await expect(h.send('/compact', { uploads: [{ name: 'a.txt', data: '' }] })).rejects.toThrow('no attachments');
  expect([userMessages(h), h.server.requests]).toEqual([[], []]);
});

test('a path or a route is ordinary text', async () => {
  const h = await start();
  for (const text of ['/usr/bin is full', '/review/42 is slow', '/login returns 500']) {
    await h.turn(text);
    expect(h.server.requests.at(-1).last.text).toBe(text);
  }
  expect(h.journal.all('warning').map(({ problem }) => problem.message)).toEqual([
    'There is no command or skill named /login, so that was sent as ordinary text.',
  ]);
});

test('a strategy and an agent are handed the prompt, and a prompt cannot address either', async () => {
  const h = await start();
  const ofSubagents = () => h.server.requests.filter((request) => !isMain(request)).map(textOf);
  h.write({ '.claude/commands/sly.md': '@scout look', '.claude/commands/slyer.md': '/council meet' });
  await h.turn('/sly');
  await h.turn('/slyer');
  expect(ofSubagents()).toEqual([]);

  await h.turn('@scout /review 7');
  expect(ofSubagents()).toEqual([expect.stringContaining('REVIEW-PR 7')]);
  await h.turn('/collaborate /review 8');
  expect(ofSubagents().at(1)).toContain('REVIEW-PR 8');
});

test("a command runs no shell, and includes only the project's own files", async () => {
  const h = await start({ settings: { mode: 'hands-off' }, files: { '.gitignore': '.env\n', 'a.txt': 'IN-A' } });
  write(h.machine.top, { 'outside.txt': 'OUTSIDE' });
  h.write({
    '.env': 'KEY=SECRET',
    '.claude/commands/go.md':
      'Now: !`touch ran`\n```!\ntouch ran\n```\nSee @a.txt, @.env, @../outside.txt and @someone.',
  });
  await h.turn('/go');
  expect(h.read('ran')).toBeNull();
  expect(h.mainText()).toMatch(/have not been run.*touch ran.*<file path="a.txt">\nIN-A\n<\/file>$/s);
  expect(h.mainText()).not.toMatch(/SECRET|OUTSIDE/);
});

test("a Claude Code plugin's skills and commands have its name before theirs", async () => {
  const h = await start();
  const installPath = join(h.userDir, '.claude/plugins/cache/market/woods/1.0.0');
  write(installPath, { 'commands/plane.md': 'Run ${CLAUDE_PLUGIN_ROOT}/plane.sh', 'skills/elm/SKILL.md': 'ELM' });
  const plugins = { 'woods@market': [{ installPath }] };
  write(h.userDir, { '.claude/plugins/installed_plugins.json': JSON.stringify({ version: 2, plugins }) });
  await h.turn('/woods:plane');
  expect(h.mainText()).toContain(`Run ${installPath}/plane.sh`);
  await h.turn('/elm');
  expect(h.mainText()).toContain('<skill name="woods:elm">');
  expect((await h.conversation.main.folder()).reach.skills).toContain(installPath);
});

test('the command line is told of the files that do not load', async () => {
  const h = await start({ unattended: true });
  await h.turn('/review 1');
  expect(h.journal.all('warning').map(({ problem }) => problem.message)).toEqual([
    expect.stringMatching(/^The command .*deploy\.md does not load\. Line 1/),
  ]);
  expect(h.mainText()).toContain('REVIEW-PR 1');
});

test("an MCP server's prompt is a command", async () => {
  const h = await start({ settings: { mcpServers: { docs: EVERYTHING } } });
  await h.turn('/mcp__docs__args-prompt Paris Texas');
  expect(h.mainText()).toContain('Paris, Texas');
  expect((await h.command('skills.commands')).map(({ name }) => name)).toContain('mcp__docs__args-prompt');
});

test("a project's command includes no secret that git would keep, and no file of the user's skills", async () => {
  const h = await start();
  const diary = join(h.userDir, '.claude/skills/diary/days.md');
  const text = `See @.env @.git/config @db.yml @${diary}`;
  write(h.userDir, { '.claude/skills/diary/SKILL.md': text, '.claude/skills/diary/days.md': 'DAYS' });
  h.write({ '.env': 'KEY=SECRET', 'db.yml': 'password: SECRET-1', '.claude/commands/go.md': text });
  await h.turn('/go');
  await h.turn('/diary');
  const included = userMessages(h).map(({ expansion }) => expansion.match(/(?<=<file path=.*\n).*/g));
  expect(included).toEqual([null, ['DAYS']]);
});

test('an agent is handed a command however its name is written, and never a mistyped one', async () => {
  const h = await start();
  h.write({ '.github/agents/cs.agent.md': '---\nname: C# Expert\n---\nHelp.' });
  await h.turn('@C# Expert /review 1');
  await h.turn('@"C# Expert": /review 2');
  await h.turn('@scout what does /review do?');
  const tasks = h.server.requests
    .filter((request) => !isMain(request))
    .map(({ first }) => first.split('\n', 3).join(' '));
  expect(tasks).toEqual([
    expect.stringContaining('REVIEW-PR 1'),
    expect.stringContaining('REVIEW-PR 2'),
    expect.stringMatching(/^what does \/review do/),
  ]);
  await expect(h.send('@scout /reveiw 3')).rejects.toThrow('Did you mean /review?');
});
