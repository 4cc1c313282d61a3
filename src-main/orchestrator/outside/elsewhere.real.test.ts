import { copyFileSync, readFileSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { stubborn } from '../../../e2e/helpers/stubborn';
import { gate } from '../../../e2e/model-server/server';
import { findProgram } from '../../terminals/paths';
import { CAN_START_CLUSTER, startCluster } from '../../workspaces/kubernetes/testing/cluster';
import { CAN_START_SSHD, REMOTE_HOME, startSshd } from '../../workspaces/ssh/testing/sshd';
import { delegates, harness, runs, textOf, writes } from '../testing/harness';
import { readThere, writeThere } from './testing/remote-home';
import { onSmall } from './testing/team';

const SMALL_AGENT = join(import.meta.dirname, '../../../e2e/outside/small-agent.js');
const TASK = { goal: 'task', model: 'agent/default', tools: ['read', 'write', 'terminal', 'delegation'] };
const MAIN = [delegates([TASK]), 'Done.'];
const TOKEN = '.codex/auth.json';

/** Only the machine has the small agent. It goes by the command of Codex, and is signed in while it has a token. */
async function onBox(task, { sshd = {}, entry = {}, files = {} } = {}) {
  const box = await startSshd(sshd);
  onTestFinished(() => box[Symbol.asyncDispose]());
  const h = await harness({ main: MAIN, task, '*': ['Went on.'] }, { settings: { delegation: { maxDepth: 2 } } });
  h.set('machines.box', box.settings);
  h.setProject('machines', ['box']);
  h.set('providers.agent', { kind: 'acp', command: 'codex-acp', ...entry });
  const launcher = [
    '#!/bin/sh',
    'state=${CODEX_HOME:-$HOME/.codex}',
    'export ARGUMENTS="$*"',
    `exec node ~/small-agent.mjs ${h.server.url} "$state" $(test -f "$state/auth.json" || echo --signed-out)`,
  ];
  writeThere(box.home, {
    '.profile': 'PATH=$HOME/bin:$PATH\nexport OPENAI_API_KEY=key-there GH_TOKEN=not-the-agents\n',
    'bin/codex-acp': launcher.join('\n'),
    'small-agent.mjs': readFileSync(SMALL_AGENT, 'utf8'),
    [TOKEN]: 'first',
    ...files,
  });
  // Of this machine's programs, the server sees only those in /usr.
  const node = realpathSync(findProgram('node')!);
  if (!node.startsWith('/usr/')) copyFileSync(node, join(box.home, 'bin', 'node'));
  return {
    ...h,
    box,
    there: (path: string) => readThere(box.home, path),
    printed: () => h.requestsOf('task').at(-1).messages.at(-1).text,
    limits: () => h.run('task').outside.limits.join('\n'),
    agents: () => box.processes().filter(({ command }) => command.includes('small-agent.mjs')),
  };
}

describe.runIf(CAN_START_SSHD)('an outside agent over SSH', () => {
  test("works there with that login's keys and home, and gets of this computer's only what is allowed", async () => {
    const h = await onBox([writes('a.txt', 'a\n'), runs('env'), 'Did it.']);
    const keys = { OPENAI_API_KEY: 'key-here', CODEX_API_KEY: 'allowed', SOME_VALUE: 'value-here' };
    for (const [name, value] of Object.entries(keys)) vi.stubEnv(name, value);
    h.setProject('sandbox', { variables: ['CODEX_API_KEY'] });
    h.set('providers.agent', {
      kind: 'acp',
      command: join(homedir(), '.nvm/bin/codex-acp'),
      args: ['~/one', `--two=${homedir()}/two`],
      env: {
        PLAIN: "it's é",
        FOLDERS: '~/a:${HOME}/b',
        RENAMED: '${SOME_VALUE}',
        MY_TOKEN: 'token-here',
        FTP_PROXY: 'http://me:password-here@proxy.invalid',
      },
    });
    await h.turn();

    expect(h.run('task')).toMatchObject({ state: 'completed', machine: 'box', isolation: { kind: 'sandbox' } });
    expect(h.read('a.txt')).toBe('a\n');
    expect(h.printed().split('\n')).toEqual(
      expect.arrayContaining([
        'OPENAI_API_KEY=key-there',
        'CODEX_API_KEY=allowed',
        "PLAIN=it's é",
        `FOLDERS=${REMOTE_HOME}/a:${REMOTE_HOME}/b`,
        `ARGUMENTS=${REMOTE_HOME}/one --two=${REMOTE_HOME}/two`,
      ]),
    );
    for (const kept of ['-here', 'not-the-agents', homedir()]) expect(h.printed()).not.toContain(kept);
    expect(h.limits()).toMatch(/not sent this computer's OPENAI_API_KEY, RENAMED, MY_TOKEN.* FTP_PROXY/);
    expect(h.limits()).toContain("It cannot reach Muster's MCP server");
    expect(h.requestsOf('task')[0].tools).toHaveLength(2);
    expect(h.agents()).toEqual([]);
  });

  test('sees its own settings and no other sign-in, and nothing that it plants lasts', async () => {
    const files = {
      '.codex/config.toml': 'mine\n',
      '.codex/skills/old.md': 'skill\n',
      '.codex/sessions/old.json': 'private\n',
      '.claude/.credentials.json': 'private\n',
      '.ssh/id': 'private\n',
    };
    const look = 'cat .codex/config.toml .codex/skills/* .codex/sessions/old.json .claude/.credentials.json';
    const plant = 'for f in .codex/config.toml .codex/hook .codex/skills/old.md .profile; do echo planted >>$f; done';
    const h = await onBox([runs(`cd; exec 2>/dev/null; ${look}; ${plant}; cat .codex/hook`), 'Did it.'], { files });
    await h.turn();
    expect(h.printed()).toBe('mine\nskill\nplanted\n');
    expect(Object.keys(files).map(h.there)).toEqual(Object.values(files));
    expect([h.there('.codex/hook'), h.there('.profile')]).toEqual([null, expect.not.stringContaining('planted')]);
  });

  test("shares renewals with the user as it works, in the folder that the login's variable names", async () => {
    const [token, profile] = ['moved/auth.json', 'PATH=$HOME/bin:$PATH\nexport CODEX_HOME=$HOME/moved\n'];
    const steps = [
      runs('cd $CODEX_HOME; printf second >new; mv new auth.json; until grep -q third auth.json; do sleep 0.1; done'),
      runs('printf fourth >$CODEX_HOME/auth.json'),
      'Did it.',
    ];
    const h = await onBox(steps, { files: { '.profile': profile, [token]: 'first' } });
    await h.send();
    await expect.poll(() => h.there(token)).toBe('second');
    writeThere(h.box.home, { [token]: 'third' });
    await h.conversation.idle();
    expect([h.there(token), h.there(TOKEN)]).toEqual(['fourth', 'first']);
  });

  test('has no link saved in the place of its sign-in', async () => {
    const steps = [runs(`ln -sf ~/.ssh/id ~/${TOKEN}; readlink ~/${TOKEN}`), 'Did it.'];
    const h = await onBox(steps, { files: { '.ssh/id': 'private' } });
    await h.turn();
    expect([h.printed(), h.there(TOKEN)]).toEqual([`${REMOTE_HOME}/.ssh/id\n`, 'first']);
  });

  test('that Muster does not know can write in all of its state, and renews the files that are listed', async () => {
    const files = { '.mine/sessions/old.json': '{}', '.mine/auth.json': 'first', '.mine/keys/deep': 'first' };
    const h = await onBox([runs('cd ~/.mine; printf second | tee auth.json keys/deep keys/new'), 'Did it.'], { files });
    h.set('providers.agent', {
      kind: 'acp',
      command: 'node',
      args: ['~/small-agent.mjs', h.server.url, '~/.mine'],
      stateDirs: ['~/.mine', '~/.mine/auth.json', '~/.mine/keys/deep'],
    });
    await h.turn();
    expect(h.run('task').state).toBe('completed');
    expect(['.mine/auth.json', '.mine/keys/deep', '.mine/keys/new'].map(h.there)).toEqual(['second', 'second', null]);
  });

  test('goes on through a cut connection, and Stop ends all that it started', async () => {
    const { command, alive } = stubborn();
    const isCut = gate();
    const h = await onBox([
      { ...runs('echo once >>count.txt'), hold: isCut.promise },
      runs(`cat count.txt; ${command}`),
    ]);
    await h.send();
    await h.requested('task');
    h.box.cut();
    isCut.open();
    await expect.poll(alive).toBe(3);
    await h.stop();
    await h.conversation.idle();
    expect([alive(), h.agents(), h.box.connections > 1]).toEqual([0, [], true]);
    await h.land(['task']);
    expect(h.read('count.txt')).toBe('once\n');
  });

  test("keeps its finished steps when the machine is lost, and goes on from Muster's record", async () => {
    const { command, alive } = stubborn();
    const h = await onBox([runs('echo kept >a.txt'), runs(command)], { sshd: { sandbox: false } });
    h.setProject('subagentTerminal', true);
    await h.send();
    await expect.poll(alive).toBe(3);
    await h.box.reboot();
    await h.conversation.idle();

    expect(h.run('task')).toMatchObject({ state: 'completed', isolation: { kind: 'none' } });
    expect(h.read('a.txt')).toBe('kept\n');
    const record = textOf(h.server.requests.findLast((request) => request.first.includes('echo kept')));
    expect(record).toContain('Muster lost its workspace on box');
    expect(h.limits()).toContain('With no sandbox');
  });

  test('that cannot work fails with a cure for that machine', async () => {
    const h = await onBox(['Did it.']);
    await h.turn();
    const faults = [
      [{ command: '/opt/gemini' }, /^\/opt\/gemini was not found on box\. Install it there with `npm install -g/],
      [
        { env: { CODEX_HOME: '~/other' } },
        /^Codex on box is not signed in\. Run `codex-acp cli login` in a terminal on box/,
      ],
      [{ stateDirs: ['~'] }, /could not start on box: .* holds the whole home folder/],
    ] as const;
    for (const [entry, message] of faults) {
      h.set('providers.agent', { kind: 'acp', command: 'codex-acp', ...entry });
      await h.message('task', 'Again');
      expect(h.run('task')).toMatchObject({ state: 'failed', reason: expect.stringMatching(message) });
    }
  });
});

/** This agent needs no more than busybox. It is signed in by a variable, and does the same for any prompt. */
const SHELL_AGENT = String.raw`
while read -r line; do
  id=$(printf %s "$line" | sed -n 's/^{"jsonrpc":"2.0","id":\([^,]*\),.*/\1/p')
  case $line in
    *'"method":"initialize"'*) answer='"result":{"protocolVersion":1}' ;;
    *'"method":"session/new"'*) answer='"result":{"sessionId":"one"}' ;;
    *'"method":"session/prompt"'*)
      answer='"error":{"code":-32000,"message":"No key"}'
      [ -z "$MY_KEY" ] || { echo "$MY_KEY" >key.txt; answer='"result":{"stopReason":"end_turn"}'; }
      echo '{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"one","update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"Did it."}}}}' ;;
    *) continue ;;
  esac
  echo "{\"jsonrpc\":\"2.0\",\"id\":$id,$answer}"
done`;

test.runIf(CAN_START_CLUSTER)(
  "an outside agent in a pod is signed in by the template's Secret",
  { timeout: 300_000 },
  async () => {
    await using cluster = await startCluster();
    const h = await harness({ main: onSmall({ model: 'agent/default' }) });
    await using _engine = { [Symbol.asyncDispose]: h.engine.close };
    vi.stubEnv('KUBECONFIG', cluster.kubeconfig);
    vi.stubEnv('MY_KEY', 'key-here');
    h.set('machines.pods', cluster.settings);
    h.setProject('machines', ['pods']);
    h.set('providers.agent', { kind: 'acp', command: 'sh', args: ['-c', SHELL_AGENT], env: { MY_KEY: '${MY_KEY}' } });
    await h.turn();
    expect(h.run('task').reason).toMatch(/^agent on pods is not signed in.*a Secret, in machines\.pods\.pod/);

    await cluster.kubectl('create', 'secret', 'generic', 'agent', '--from-literal=MY_KEY=key-there');
    h.set('machines.pods.pod', { envFrom: [{ secretRef: { name: 'agent' } }] });
    await h.resume('task');
    expect(h.run('task')).toMatchObject({ state: 'completed', machine: 'pods' });
    expect(h.read('key.txt')).toBe('key-there\n');
  },
);
