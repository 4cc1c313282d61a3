import { randomBytes, randomInt } from 'node:crypto';
import { addAbortListener } from 'node:events';
import { posix } from 'node:path';
import type { ProjectSettings } from '../../../src-shared/settings/settings';
import { abortable } from '../../common/abortable';
import { logSwallowed } from '../../common/diagnostics';
import { keyOf } from '../../worktrees/paths';
import type { Seat } from '../machine';
import { type Facts, hasSandbox } from './facts';
import { MachineLost } from './session/lost';
import type { RemoteProgram, Session } from './session/session';
import { word } from './session/words';

/** After a Stop, a machine that is silent for this long is left to its lease. */
const STOP_PATIENCE_MS = 4000;
/** These are below the ports that systems hand out by themselves. */
const PORTS = { first: 20_000, count: 12_000 };
let portsGiven = randomInt(PORTS.count);

export interface SiteOptions {
  /** The project's identity on this computer, by which its files and caches are kept on the machine. */
  project: string;
  /** Whether those go with the session, as they do for the doctor's sample. */
  isTemporary?: boolean | undefined;
  network: boolean;
  allowed: ProjectSettings['sandbox'];
  /** More paths that a sandbox hides, such as outside agents' state. A leading `~` is the home folder there. */
  hidden: readonly string[];
  /** Aborts when the work is stopped. */
  signal: AbortSignal;
}

/** One workspace's folders on another machine. */
export class Site implements AsyncDisposable {
  readonly session: Session;
  readonly facts: Facts;
  readonly options: SiteOptions;
  /** Aborts, with a `MachineLost`, when nothing more can be done here. */
  readonly lost: AbortSignal;
  /** The folder of the project's trees and caches. */
  readonly project: string;
  /** The folder that holds the next two, and also `files` and `tmp`. */
  readonly run: string;
  /** Only Muster writes here, so a sandbox cannot plant a link for it to follow. */
  readonly control: string;
  readonly state: string;
  /**
   * Where programs see the top of the files. In a sandbox all runs have one path, which caches of builds go by. It has
   * no hidden folder in it, since some programs refuse to serve or watch files below one.
   */
  readonly top: string;
  readonly port = PORTS.first + (portsGiven++ % PORTS.count);
  readonly #seat: Seat;
  readonly #given = new AbortController();
  readonly #stop: Disposable;
  #isClosed = false;

  constructor(seat: Seat, options: SiteOptions) {
    const { session, facts } = seat;
    this.#seat = seat;
    this.session = session;
    this.facts = facts;
    this.options = options;
    this.lost = AbortSignal.any([session.connection.lost, this.#given.signal]);
    this.project = `${(options.isTemporary ? null : facts.cache) ?? seat.folder}/projects/${keyOf(options.project)}`;
    this.run = `${seat.folder}/runs/${randomBytes(6).toString('hex')}`;
    this.control = `${this.run}/control`;
    this.state = `${this.run}/state`;
    const name = posix.basename(options.project.replaceAll('\\', '/')) || 'project';
    this.top = hasSandbox(facts) ? `/run/work/${name}` : `${this.run}/files`;
    this.#stop = addAbortListener(options.signal, () => void this.#watchStop());
  }

  get machine(): string {
    return this.session.connection.machine;
  }

  /** Waits for something of the machine's, and throws if the site is lost first. */
  wait<Value>(work: Promise<Value>): Promise<Value> {
    return abortable(work, this.lost);
  }

  /** Ends a program with all that it started. At a site that is lost, the request or the lease does that later. */
  async end(program: RemoteProgram): Promise<void> {
    await this.wait(program.end()).catch((error: unknown) => {
      if (!this.lost.aborted) throw error;
    });
  }

  lose(cause: string): void {
    this.#given.abort(new MachineLost(this.machine, cause));
  }

  /** The caller has asked for the end of its programs. A large folder takes long to delete, so that is not waited for. */
  async [Symbol.asyncDispose](): Promise<void> {
    this.#isClosed = true;
    this.#stop[Symbol.dispose]();
    await using _seat = this.#seat;
    if (this.facts.isPod) return;
    const [run, old] = [word(this.run), word(`${this.run}.old`)];
    this.session.connection.send(`mv ${run} ${old} || :`);
    this.session
      .run('remove a folder', `rm -rf ${old} 2>/dev/null || { chmod -R u+rwx ${old}; rm -rf ${old}; }`)
      .catch((error: unknown) => this.lost.aborted || logSwallowed("removing a run's folder", error));
  }

  async #watchStop(): Promise<void> {
    while (!this.#isClosed && !this.lost.aborted) {
      if (await this.session.connection.answersWithin(STOP_PATIENCE_MS)) continue;
      if (!this.#isClosed) this.lose('It did not answer the Stop, and ends what ran there by itself within a minute.');
    }
  }
}
