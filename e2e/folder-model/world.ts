import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Run } from '../../src-shared/log/runs';
import { type ModelServer, startModelServer } from '../model-server/server.ts';
import { Agents } from './agents.ts';
import { Client } from './client.ts';
import { between, type Change } from './files.ts';
import { Folder } from './folder.ts';
import { Model, type Work } from './model.ts';

export const AT_ONCE = 8;

/** What the soak adds to a sequence. */
export interface Extras {
  /** How many runs a wide batch has. */
  width?: number;
  /** The share of landings, undos and redos that are killed half-way. */
  killShare?: number;
  /** Wraps a subagent's command in a longer one that does other things too. */
  dress?(world: World, command: string): string;
  /** `fill` fills the disk, and returns the function that frees it. `weight` is its chance among the mishaps. */
  fullDisk?: { weight: number; fill(): () => void };
  afterStop?(): Promise<void>;
  /** Runs whenever the engine's process has ended. */
  afterExit?(): Promise<void>;
}

/** All that one sequence of steps acts on: the model, and the real folder and engine that must agree with it. */
export class World {
  readonly model = new Model();
  readonly agents = new Agents();
  /** What has been done so far, in words, for the report of a failure. */
  readonly story: string[] = [];
  /** How often each kind of thing has happened. */
  readonly tally: Record<string, number> = {};
  readonly home: string;
  readonly folder: Folder;
  readonly client: Client;
  readonly extras: Extras;
  server!: ModelServer;

  constructor(built: string, top: string, extras: Extras) {
    const user = join(top, 'user');
    const config = join(user, '.gitconfig');
    mkdirSync(user, { recursive: true });
    writeFileSync(config, '[user]\nname = Test\nemail = test@example.com\n[maintenance]\nauto = false\n');
    const env = {
      ...process.env,
      HOME: user,
      XDG_CONFIG_HOME: '',
      GIT_CONFIG_GLOBAL: config,
      GIT_CONFIG_NOSYSTEM: '1',
    };
    this.home = join(top, 'home');
    this.folder = new Folder(join(top, 'project'), env);
    this.client = new Client(built, this.home, env);
    this.extras = extras;
  }

  async open(): Promise<void> {
    const { folder, model } = this;
    this.server = await startModelServer(this.agents.script);
    folder.save(between(new Map(), model.folder));
    folder.makeFolder(model.folders[0]);
    folder.git('init', '-q', '-b', model.branch, '--template=');
    folder.git('add', '-f', ...[...model.head.values()].map(({ path }) => path));
    folder.git('commit', '-qm', 'Begin');
    const models = { scripted: { contextWindow: 10_000_000 } };
    const settings = {
      providers: { local: { kind: 'openai-compatible', baseUrl: this.server.url, models } },
      model: 'local/scripted',
      mode: model.landsByItself ? 'run-it-yourself' : 'work-along',
      projects: { [folder.dir]: { subagentTerminal: true } },
      delegation: { maxConcurrent: AT_ONCE },
    };
    mkdirSync(this.home);
    writeFileSync(join(this.home, 'settings.json'), JSON.stringify(settings));
    await this.client.launch(folder.dir);
  }

  say(words: string): void {
    this.story.push(`      ${words}`);
  }

  count(what: string): void {
    this.tally[what] = (this.tally[what] ?? 0) + 1;
  }

  /** Saves files as the user, both in the real folder and in the model. */
  save(change: Change): void {
    const tree = new Map(this.model.folder);
    for (const [id, { to }] of change) {
      if (to) tree.set(id, to);
      else tree.delete(id);
    }
    this.folder.save(change);
    this.model.folder = tree;
    this.count('saves by the user');
  }

  /** Kills the engine, unless it has died already, and launches it again. */
  async crash(): Promise<void> {
    await this.client.kill();
    this.count('kill -9');
    this.agents.moves.clear();
    await this.extras.afterExit?.();
    await this.client.launch(this.folder.dir);
  }

  /** Returns the run that the window shows for a work. */
  runOf({ name, attempts }: Work): Run {
    const { runs, events } = this.client.transcript;
    const signed = attempts && events.find((event) => event.type === 'reply' && event.reply.text === `I am ${name}.`);
    const run = signed ? runs.get(signed.runId) : runs.values().find(({ goal }) => goal === name);
    if (!run) throw new Error(`The window has no run for ${name}.`);
    return run;
  }
}
