import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { smallAgent, smallAgentAsCodex } from '../../../../e2e/outside/provider';
import type { AgentForm } from '../../../../src-shared/commands/outside';
import { processes } from '../../../common/testing/processes';
import { exportMarkdown } from '../../conversation/export';
import { checkOf, faultsOf, patient } from '../../doctor/testing/patient';
import { call, delegates, harness } from '../../testing/harness';

async function setUp() {
  const h = await patient();
  const entryWith = (...flags: string[]) => smallAgent(h.server.url, h.machine.user, ...flags);
  const save = (fields: Partial<AgentForm> = {}, ...flags: string[]) => {
    const { command, args, stateDirs } = entryWith(...flags);
    const form = { id: null, name: 'small', command, args: args.join('\n'), env: '', maxConcurrent: '' };
    return h.door.call('outside.save', { ...form, stateDirs: stateDirs.join('\n'), ...fields });
  };
  const running = () => processes().filter(({ command }) => command.includes(join(h.machine.user, 'small-agent')));
  return { ...h, entryWith, save, running, settings: () => h.engine.services.settings.current() };
}

test('an installed agent is added once it is signed in, with its models, and is sent no prompt', async () => {
  const { door, machine, server, settings, set, expectNothingLeft } = await setUp();
  const path = process.env.PATH;
  const bin = smallAgentAsCodex(server.url, machine.user);
  // Whoever runs the test may have real agents installed.
  vi.stubEnv('PATH', bin);
  expect((await door.call('outside.list', {})).map(({ id, state }) => [id, state])).toEqual([
    ['claude', 'missing'],
    ['codex', 'installed'],
    ['gemini', 'missing'],
    ['opencode-cli', 'missing'],
  ]);
  vi.stubEnv('PATH', `${bin}:${path}`);

  expect(await door.call('outside.connect', { id: 'codex' })).toEqual({
    signIn: 'missing',
    detail: expect.stringContaining('`codex-acp cli login`'),
  });
  expect(settings().providers.codex).toBeUndefined();

  writeFileSync(join(machine.user, '.codex', 'auth.json'), '{}');
  expect(await door.call('outside.connect', { id: 'codex' })).toMatchObject({ signIn: 'present' });
  expect(settings().providers.codex).toEqual({ kind: 'acp', command: 'codex-acp' });
  expect(server.requests).toEqual([]);
  set('providers.local', undefined);
  const refs = (await door.call('models.list', {})).map(({ ref }) => ref);
  expect(refs.filter((ref) => ref.startsWith('codex/'))).toEqual(['codex/default', 'codex/scripted', 'codex/large']);
  expectNothingLeft();
});

test("a known agent is offered under another name when a model's provider has its own", async () => {
  const { door, set } = await setUp();
  set('providers.gemini', { kind: 'google' });
  expect((await door.call('outside.list', {})).map(({ id }) => id)).toContain('gemini-2');
});

test('a check claims a sign-in only where the agent says that it has one', async () => {
  const { save, running } = await setUp();
  expect(await save({ name: 'a' }, '--signed-out=prompt')).toMatchObject({ signIn: 'unknown' });
  expect(await save({ name: 'b' }, '--status=unauthenticated')).toMatchObject({ signIn: 'missing' });
  expect(running()).toEqual([]);
});

test('a bad form or a program that does not work gets its cause, and nothing is saved', async () => {
  const { save, settings, running } = await setUp();
  const refusals = [
    [{ name: '' }, 'Enter a name'],
    [{ name: 'anthropic' }, 'is taken'],
    [{ command: '' }, 'Enter the command'],
    [{ command: 'no-such-agent' }, 'was not found on your PATH'],
    [{ env: 'A=1\nsk-pasted' }, 'Write variable 2 as NAME=VALUE'],
    [{ stateDirs: 'state' }, 'cannot be a state folder'],
    [{ maxConcurrent: '0' }, 'a whole number of 1 or more'],
    [{ id: 'local' }, 'local is no outside agent'],
  ] as const;
  for (const [fields, cause] of refusals) await expect(save(fields)).rejects.toThrow(cause);
  await expect(save({}, '--protocol=9')).rejects.toThrow('speaks version 9');
  expect(Object.keys(settings().providers)).toEqual(['local']);
  expect(running()).toEqual([]);
});

test('cancelling the form ends an agent that never answers, and saves nothing', async () => {
  const { save, door, settings, running } = await setUp();
  const saving = save({}, '--silent');
  await expect.poll(() => running().length, { timeout: 30_000 }).toBeGreaterThan(0);
  await Promise.all([
    expect(saving).rejects.toThrow('cancelled'),
    door.call('providers.cancel', { provider: 'small' }),
  ]);
  expect([settings().providers.small, running()]).toEqual([undefined, []]);
});

test('settings and chats follow a renamed agent, which keeps the fields that the form lacks', async () => {
  const { save, set, entryWith, settings, door, command, conversation } = await setUp();
  set('providers.small', { ...entryWith(), silenceSeconds: 900 });
  set('tiers', { low: 'small', high: 'small/large' });
  await command('conversation.update', { model: 'small/default' });
  const uses = await door.call('providers.uses', { provider: 'small', renaming: true });
  expect(uses.settings).toEqual(['Low tier', 'High tier']);

  await save({ id: 'small', name: 'tiny', env: 'MODE=a=b', maxConcurrent: '2' });
  expect(settings().providers.small).toBeUndefined();
  expect(settings().providers.tiny).toMatchObject({ env: { MODE: 'a=b' }, maxConcurrent: 2, silenceSeconds: 900 });
  expect(settings().tiers).toEqual({ low: 'tiny', med: null, high: 'tiny/large' });
  expect(conversation.info().model).toBe('tiny/default');
});

test("the doctor checks each outside agent, asks no model for one, and hides its variables' values", async () => {
  const { examine, set, entryWith, server, expectNothingLeft } = await setUp();
  vi.stubEnv('FROM_THE_SHELL', 'lilac-walrus');
  const env = { GIVEN: 'plum-otter', TAKEN: '${FROM_THE_SHELL}' };
  set('providers.small', entryWith());
  set('providers.out', entryWith('--signed-out'));
  set('providers.loud', { kind: 'acp', command: 'sh', args: ['-c', 'echo "saw $GIVEN $TAKEN" >&2; exit 3'], env });
  set('model', 'small/default');
  const checkup = await examine(null);

  expect(faultsOf(checkup)).toEqual({ 'agent:out': 'failed', 'agent:loud': 'failed' });
  expect(checkOf(checkup, 'agent:out').detail).toContain('is not signed in');
  expect(checkOf(checkup, 'model').detail).toContain('It was sent no prompt');
  expect(checkup.report).toContain('saw <secret> <secret>');
  expect(server.requests).toEqual([]);
  expectNothingLeft();
});

test("a tier can name an agent's model, and the export tells who did the work, its limits and its checklist", async () => {
  const h = await harness({
    main: [delegates([{ goal: 'look', model: 'high' }]), 'done'],
    look: [call('plan', { entries: [{ content: 'Read it', status: 'completed' }] }), 'seen'],
  });
  h.set('providers.small', smallAgent(h.server.url, h.machine.user));
  h.set('tiers.high', 'small/large');
  await h.turn();
  expect(h.requestsOf('look').map(({ model }) => model)).toEqual(['large', 'large']);
  const exported = exportMarkdown(h.journal, h.conversation.info());
  const [limit] = h.run('look').outside.limits;
  expect(exported).toContain(`small 1.2.3, an outside agent, does this work. What is weaker with it:\n\n- ${limit}`);
  expect(exported).toContain('Checklist, 1 of 1 done:\n\n- Done: Read it');
});

test('an agent that only another machine may have can be added and chosen, and the doctor leaves it untried', async () => {
  const { save, set, door, examine } = await setUp();
  // With these options, ssh connects to nothing.
  set('machines.box', { kind: 'ssh', host: 'box', args: ['-F', '/dev/null', '-o', 'ProxyCommand=false'] });
  expect(await save({ command: 'no-such-agent' })).toMatchObject({
    signIn: 'unknown',
    detail: expect.stringMatching(/only as a subagent on another machine.*no-such-agent was not found on your PATH/),
  });
  expect((await door.call('models.list', {})).map(({ ref }) => ref)).toContain('small/default');
  expect(checkOf(await examine(null), 'agent:small').state).toBe('untried');
  set('model', 'small/default');
  expect(checkOf(await examine(null), 'agent:small').state).toBe('failed');
});
