import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '../../e2e/helpers/fixtures.ts';
import { delegate, play, turn } from '../../e2e/helpers/play.ts';
import { writeThere } from '../../src-main/orchestrator/outside/testing/remote-home.ts';
import { CAN_START_SSHD, type Sshd, startSshd } from '../../src-main/workspaces/ssh/testing/sshd.ts';
import { KNOWN_AGENTS } from '../../src-shared/settings/outside-agents.ts';
import { AGENTS, agentsNode, type RealAgent } from './agents.ts';
import { modulesOf } from './cached-package.ts';
import { runsOf, test } from './fixture.ts';
import { isAside, requireOnlyLoopback } from './scene.ts';

test.skip(!CAN_START_SSHD, 'Only root on Linux can start the sshd.');

const knownAs = (agent: RealAgent) => KNOWN_AGENTS.find(({ id }) => id === agent.id)!;
const STATE = AGENTS.flatMap((agent) => knownAs(agent).stateDirs.map((dir) => dir.slice(2)));

/** The packages take hundreds of megabytes, so they are copied only to another disk. */
function linkFolder(from: string, to: string): void {
  execFileSync('sh', ['-c', 'cp -al "$0" "$1" 2>/dev/null || { rm -rf "$1"; cp -a "$0" "$1"; }', from, to]);
}

/** Installs the agents on the server's PATH, with their settings and the keys that its login exports. */
function installOn({ home }: Sshd, origin: string): void {
  const node = realpathSync(agentsNode());
  if (!node.startsWith('/usr/')) linkFolder(join(node, '../..'), join(home, 'node'));
  const exports = AGENTS.flatMap((agent) =>
    Object.entries(agent.env(origin)).map((pair) => `export ${pair.join('=')}`),
  );
  const bins = AGENTS.map(({ id }) => `$HOME/${id}/node_modules/.bin`);
  writeThere(home, { '.profile': [`PATH=$HOME/node/bin:${bins.join(':')}:$PATH`, ...exports].join('\n') });
  for (const agent of AGENTS) {
    mkdirSync(join(home, agent.id));
    linkFolder(modulesOf(agent.package), join(home, agent.id, 'node_modules'));
    writeThere(home, agent.files(origin));
  }
}

const script = play({
  Begin: [delegate(...AGENTS.map(({ id }) => ({ goal: `Work as ${id}`, model: `${id}/default` })))],
  ...Object.fromEntries(
    AGENTS.map((agent) => [
      `Work as ${agent.id}`,
      [
        agent.write(`${agent.id}.txt`, 'Written'),
        agent.shell(`id -un >>${agent.id}.txt; touch ${knownAs(agent).stateDirs[0]}/planted`),
      ],
    ]),
  ),
});

test('agents that only another machine has work there over SSH, without and with the sandbox', async ({ launch }) => {
  requireOnlyLoopback();
  await using bare = await startSshd({ sandbox: false });
  await using boxed = await startSshd();
  const providers = AGENTS.map((agent) => {
    const { command, args } = knownAs(agent);
    // Codex's scripted provider takes its key from a variable that is not of its maker's.
    return [agent.id, { kind: 'acp', command, args, env: { SCRIPTED_KEY: '${SCRIPTED_KEY}' } }];
  });
  const workOn = async (sshd: Sshd, kind: string) => {
    const app = await launch({
      script: (request) => (isAside(request) ? 'Aside' : script(request)),
      settings: ({ server, project }) => ({
        providers: { local: { kind: 'openai-compatible', baseUrl: server.url }, ...Object.fromEntries(providers) },
        mode: 'run-it-yourself',
        machines: { box: sshd.settings },
        projects: { [project]: { machines: ['box'], subagentTerminal: true } },
      }),
    });
    installOn(sshd, app.server.origin);
    await turn(app, 'Begin');
    const landed = {
      state: 'completed',
      reason: null,
      machine: 'box',
      isolation: { kind },
      landing: { state: 'landed' },
    };
    expect(await runsOf(app)).toMatchObject(AGENTS.map(() => landed));
    for (const { id } of AGENTS) expect(app.read(`${id}.txt`)).toBe('Written\nworker\n');
    expect(sshd.processes().filter(({ command }) => command.includes('node_modules'))).toEqual([]);
  };

  await workOn(bare, 'none');
  // A user's folders hold what the agents have left there, which must not be in the sandbox's way.
  execFileSync('sh', ['-c', 'tar -cf - --exclude=planted "$@" | tar -xf - -C "$0"', boxed.home, ...STATE], {
    cwd: bare.home,
  });
  const listing = () => STATE.map((dir) => readdirSync(join(boxed.home, dir), { recursive: true }));
  const before = listing();
  await workOn(boxed, 'sandbox');
  expect(listing()).toEqual(before);
});
