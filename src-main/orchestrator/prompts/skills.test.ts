import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { read, write } from '../../worktrees/testing/world';
import { call, delegates, harness, isMain, newChat, runs, textOf, writes } from '../testing/harness';

const skill = (name: string, fields = '') => `---\ndescription: About ${name}.\n${fields}---\nTEXT-OF-${name}\n`;
const OAK = { '.agents/skills/oak/SKILL.md': skill('oak'), '.agents/skills/oak/refs/grain.md': 'GRAIN' };
const resultsOf = (requests) => requests.flatMap(({ results }) => results);

test('the prompt has only names and descriptions, and the tool gives the text', async () => {
  const files = {
    ...OAK,
    '.claude/skills/ship/SKILL.md': skill('ship', 'disable-model-invocation: true\n'),
    '.claude/skills/torn/SKILL.md': '---\nname: torn\n',
  };
  const asks = ['oak', 'ship', 'torn', 'elm'].map((name) => call('skill', { name }));
  const h = await harness({ main: [...asks, 'Done.'] }, { files });
  await h.turn();
  const [{ system }] = h.server.requests;
  expect(system).toContain('About oak.');
  expect(system).not.toMatch(/TEXT-OF|About ship/);
  expect(resultsOf(h.server.requests)).toEqual([
    expect.stringMatching(/skills.oak, .* It holds: refs\/grain\.md\.\n\nTEXT-OF-oak/),
    expect.stringContaining('only the user can run the skill ship'),
    expect.stringMatching(/SKILL\.md does not load \(Line 1/),
    expect.stringContaining('The skills are: oak.'),
  ]);
});

test('with no skills there is no tool, and one that is added is there for the next message', async () => {
  const h = await harness(() => 'Done.');
  await h.turn();
  write(h.userDir, OAK);
  await h.turn();
  h.set('otherProducts.homeFolders', false);
  await h.turn();
  expect(h.server.requests.map(({ tools }) => tools.includes('skill'))).toEqual([false, true, false]);
});

/** Puts skills in two hidden folders. `resultsOfCalls` has the main agent or a subagent make calls. */
async function hiddenSkills(who) {
  const steps = [];
  const h = await harness({ main: who === 'main' ? steps : [delegates([{ goal: 'work' }]), 'Done.'], work: steps });
  const { user } = h.machine;
  symlinkSync(user, h.userDir);
  const [claude, own] = [join(user, '.claude/skills/oak'), join(h.home, 'agent/skills/elm')];
  write(claude, { 'SKILL.md': skill('oak'), 'scripts/saw.sh': 'echo SAWN' });
  write(own, { 'SKILL.md': skill('elm'), 'bark.md': 'BARK' });
  write(user, { '.claude/.credentials.json': 'SECRET' });
  symlinkSync(join(user, '.claude/.credentials.json'), join(claude, 'link'));
  const resultsOfCalls = async (...calls) => {
    steps.push(...calls, 'Done.');
    await h.turn();
    return resultsOf(h.requestsOf(who));
  };
  return { h, claude, own, resultsOfCalls };
}

const forEachAgent = test.runIf(process.platform === 'linux').each(['main', 'work']);

forEachAgent('%s reads the skills in hidden folders', async (who) => {
  const { claude, own, resultsOfCalls } = await hiddenSkills(who);
  const results = await resultsOfCalls(
    call('read_file', { path: join(own, 'bark.md') }),
    call('read_file', { path: '~/.claude/skills/oak/scripts/saw.sh' }),
    call('glob', { pattern: `${claude}/**/*.sh` }),
    call('grep', { pattern: 'BARK', path: own }),
    runs(`sh ${claude}/scripts/saw.sh && cat ${own}/bark.md`),
  );
  expect(results).toEqual([
    expect.stringContaining('BARK'),
    expect.stringContaining('echo SAWN'),
    `${claude}/scripts/saw.sh`,
    `${own}/bark.md:1:BARK`,
    expect.stringMatching(/^SAWN\nBARK/),
  ]);
  expect(results.join()).not.toMatch(/SECRET|providers/);
});

forEachAgent('%s can change no skill in a hidden folder, and reads nothing beside them', async (who) => {
  const { h, claude, own, resultsOfCalls } = await hiddenSkills(who);
  const results = await resultsOfCalls(
    call('read_file', { path: join(claude, 'link') }),
    call('read_file', { path: join(own, '../../../settings.json') }),
    writes(join(claude, 'new.txt'), 'x'),
    runs(`cat ${claude}/link ${h.home}/settings.json; touch ${claude}/new.txt ${own}/new.txt`),
  );
  expect(results).toEqual([
    ...Array.from({ length: 3 }, () => expect.stringContaining('outside your folder')),
    expect.stringContaining('Read-only file system'),
  ]);
  expect(results.join()).not.toMatch(/SECRET|providers/);
  expect([claude, own].map((dir) => existsSync(join(dir, 'new.txt')))).toEqual([false, false]);
});

test.each(['main', 'work'])(
  "from a sub-folder, %s reads the root's skills, even ones that git ignores",
  async (who) => {
    const steps = [];
    const h = await harness(
      { main: who === 'main' ? steps : [delegates([{ goal: 'work' }]), 'Done.'], work: steps },
      { files: { '.gitignore': '.agents\n.env\n', 'web/a.txt': '', 'other.txt': 'OTHER' } },
    );
    h.write({ ...OAK, '.agents/skills/oak/.env': 'KEY=SECRET' });
    const dir = join(h.dir, '.agents/skills/oak');
    steps.push(
      call('read_file', { path: join(dir, 'refs/grain.md') }),
      runs(`cat ${dir}/refs/grain.md`),
      call('read_file', { path: join(h.dir, 'other.txt') }),
      call('read_file', { path: join(dir, '.env') }),
      'Done.',
    );
    await newChat(h.engine, join(h.dir, 'web')).turn();
    expect(resultsOf(h.requestsOf(who))).toEqual([
      expect.stringContaining('GRAIN'),
      expect.stringMatching(/^GRAIN/),
      expect.stringContaining('outside your folder'),
      expect.stringContaining('looks like a secret'),
    ]);
  },
);

test('a run starts with the skills that its agent and its task name', async () => {
  const files = {
    ...OAK,
    '.agents/skills/elm/SKILL.md': skill('elm'),
    '.agents/skills/ash/SKILL.md': skill('ash'),
    '.claude/agents/joiner.md': '---\ndescription: Joins.\nskills: woods:oak, teak\n---\nJoin.',
  };
  const h = await harness(
    {
      main: [
        delegates([{ goal: 'work', skills: ['teak'] }]),
        delegates([{ goal: 'work', agent: 'joiner', skills: ['elm'] }]),
        'Done.',
      ],
      work: ['Joined.'],
    },
    { files },
  );
  await h.turn();
  expect(resultsOf(h.requestsOf('main'))[0]).toMatch(/Nothing was started.*no skill named "teak"/);
  expect(h.requestsOf('work')[0].system.match(/TEXT-OF-\w+/g)).toEqual(['TEXT-OF-oak', 'TEXT-OF-elm']);
  expect(h.run('work').notes).toEqual([expect.stringMatching(/lacks a skill .*"teak"/)]);
});

test('a subagent may choose skills, unless its agent forbids that', async () => {
  const files = { ...OAK, '.claude/agents/plain.md': '---\ndescription: Plain.\ndisallowedTools: Skill\n---\nWork.' };
  const tasks = [{ goal: 'free' }, { goal: 'bound', agent: 'plain' }];
  const h = await harness(
    { main: [delegates(tasks), 'Done.'], '*': [call('skill', { name: 'oak' }), 'Done.'] },
    { files },
  );
  await h.turn();
  expect(resultsOf(h.requestsOf('free'))).toEqual([expect.stringContaining('TEXT-OF-oak')]);
  expect(resultsOf(h.requestsOf('bound'))).toEqual([expect.stringContaining('not one of your tools')]);
});

test('a sealed run gains nothing from skills', async () => {
  const task = { goal: 'work', sealed: true, files: ['a.txt'], outputSchema: { type: 'object' }, skills: ['oak'] };
  const steps = [];
  const h = await harness({ main: [delegates([task]), 'Done.'], work: steps }, { files: { 'a.txt': '' } });
  write(h.userDir, OAK);
  steps.push(call('read_file', { path: join(h.userDir, '.agents/skills/oak/refs/grain.md') }), '{}');
  await h.turn();
  const last = h.requestsOf('work').at(-1);
  expect(last.tools).toEqual(['read_file']);
  expect(last.results).toEqual([expect.stringContaining('This run is sealed')]);
  expect(last.system + textOf(last)).not.toMatch(/About oak|TEXT-OF/);
});

test('allowed-tools approves nothing and adds no tool', async () => {
  const files = { '.claude/skills/oak/SKILL.md': skill('oak', 'allowed-tools: Bash Write\n') };
  const h = await harness(
    { main: [call('skill', { name: 'oak' }), runs('touch made'), 'Done.'] },
    { files, settings: { mode: 'work-along' } },
  );
  await h.send('/oak');
  expect(await h.answer('no')).toMatchObject({ kind: 'command' });
  await h.conversation.idle();
  expect(read(h.dir, 'made')).toBeNull();

  h.conversation.update({ mode: 'read-only' });
  await h.turn('/oak');
  expect(h.server.requests.findLast(isMain).tools).not.toContain('terminal');
});

test.each(['main', 'work'])("no file tool shows %s the secrets beside a skill of the user's", async (who) => {
  const steps = [];
  const h = await harness({ main: who === 'main' ? steps : [delegates([{ goal: 'work' }]), 'Done.'], work: steps });
  const dir = join(h.userDir, '.claude/skills/oak');
  const secrets = {
    '.env': 'KEY=SECRET',
    'db.json': '{"password": "SECRET-1"}',
    '.secrets/a': 'SECRET',
    '.git/config': 'SECRET',
  };
  write(dir, { 'SKILL.md': skill('oak'), 'notes.md': 'Keep it SECRET.', ...secrets });
  steps.push(
    call('grep', { pattern: 'SECRET', path: dir }),
    ...Object.keys(secrets).map((name) => call('read_file', { path: join(dir, name) })),
    'Done.',
  );
  await h.turn();
  expect(resultsOf(h.requestsOf(who))).toEqual([
    `${dir}/notes.md:1:Keep it SECRET.`,
    ...Object.keys(secrets).map(() => expect.stringContaining('looks like a secret')),
  ]);
});
