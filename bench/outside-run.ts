// This program times runs of the real agents, through Muster and bare, and prints the figures as JSON.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { Readable, Writable } from 'node:stream';
import * as acp from '@agentclientprotocol/sdk/unstable';
import { App, expect } from '../e2e/helpers/app.ts';
import { delegate } from '../e2e/helpers/play.ts';
import { type Script, startModelServer } from '../e2e/model-server/server.ts';
import { AGENTS, providerOf, type RealAgent } from '../real/agents/agents.ts';
import { sceneOf } from '../real/agents/scene.ts';
import { type Figure, medianOf } from './figures.ts';
import { Project } from './project.ts';
import { loggedEvents, PATIENCE_MS, untilWarm } from './session.ts';
import { SMALL_PROJECT } from './speed.ts';

const TARGET_SECONDS = 0.3;
const GOAL = 'Write the note';
const NOTE = 'note.txt';

/** The moments of one run, as `performance.now()` gives them. */
const moments = { began: 0, asked: 0, ended: 0 };
let current = AGENTS[0];

const script: Script = (request) => {
  if (request.format !== 'chat') {
    if (request.step > 0) return 'Wrote it.';
    moments.asked = performance.now();
    return current.write(NOTE, 'Noted');
  }
  const hasReport = request.last.role === 'tool';
  moments[hasReport ? 'ended' : 'began'] = performance.now();
  return hasReport ? 'All done.' : delegate({ goal: GOAL, model: `${current.id}/default` });
};

async function throughMuster(app: App): Promise<void> {
  await app.send('Have a note written.');
  await expect.poll(() => moments.ended, { timeout: PATIENCE_MS, intervals: [1000] }).toBeGreaterThan(moments.began);
  await expect(app.button('Stop')).toBeHidden();
  const started = (await loggedEvents(app)).findLast((event) => event.type === 'run_started');
  assert.equal(started?.isolation?.kind, 'sandbox');
}

/** Drives the agent with the least that the protocol asks for, in the project itself, and allows whatever it asks. */
async function bare(app: App, agent: RealAgent): Promise<void> {
  const { command, args, env } = providerOf(agent, app.server.origin);
  moments.began = performance.now();
  const child = spawn(command, args, {
    cwd: app.project,
    env: { PATH: process.env.PATH, SHELL: process.env.SHELL, HOME: app.userHome, ...env },
    stdio: ['pipe', 'pipe', 'ignore'],
    detached: true,
  });
  const connection = acp
    .client({ name: 'bench' })
    .onRequest('session/request_permission', ({ params }) => ({
      outcome: { outcome: 'selected', optionId: params.options.find(({ kind }) => kind === 'allow_once')!.optionId },
    }))
    .connect(acp.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)));
  const { agent: peer } = connection;
  await peer.request('initialize', { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities: {} });
  const { sessionId, modes } = await peer.request('session/new', { cwd: app.project, mcpServers: [] });
  // These are the modes that Muster sets in a sandbox.
  const mode = modes?.availableModes.find(({ id }) => id === 'agent-full-access' || id === 'default');
  if (mode) await peer.request('session/set_mode', { sessionId, modeId: mode.id });
  await peer.request('session/prompt', { sessionId, prompt: [{ type: 'text', text: GOAL }] });
  moments.ended = performance.now();
  connection.close();
  process.kill(-child.pid!, 'SIGKILL');
  await once(child, 'close');
}

async function timed(app: App, work: () => Promise<void>): Promise<{ start: number; whole: number }> {
  await untilWarm(app);
  Object.assign(moments, { began: 0, asked: 0, ended: 0 });
  await work();
  assert.deepEqual(app.server.rejected, []);
  assert.equal(app.read(NOTE), 'Noted\n');
  rmSync(join(app.project, NOTE));
  return { start: (moments.asked - moments.began) / 1000, whole: (moments.ended - moments.began) / 1000 };
}

async function figuresOf(app: App, agent: RealAgent, repeats: number): Promise<Figure[]> {
  current = agent;
  const pairs = [];
  for (let left = repeats + 1; left > 0; left--)
    pairs.push({ alone: await timed(app, () => bare(app, agent)), run: await timed(app, () => throughMuster(app)) });
  // The first pair makes the agent's state folder, and brings its program into the file cache.
  const warm = pairs.slice(1);
  const seconds = (name: string, of: (pair: (typeof warm)[number]) => number, target?: number) =>
    medianOf(name, warm.map(of), 's', target);
  return [
    seconds(`${agent.id}, bare`, ({ alone }) => alone.whole),
    seconds(`${agent.id}, as a subagent`, ({ run }) => run.whole),
    seconds('  overhead', ({ alone, run }) => run.whole - alone.whole, TARGET_SECONDS),
    seconds('  of that, before its first request', ({ alone, run }) => run.start - alone.start),
  ];
}

using project = new Project(SMALL_PROJECT);
const { options } = sceneOf(project.newFolder('user'), script);
const app = new App(await startModelServer(options.script!), {
  ...options,
  existing: { home: project.newFolder('home'), project: project.dir },
});
try {
  await app.start();
  const figures = [];
  for (const agent of AGENTS) figures.push(...(await figuresOf(app, agent, Number(process.argv[2]))));
  console.log(JSON.stringify(figures));
} finally {
  await app.dispose();
}
