import { existsSync } from 'node:fs';
import type { Isolation } from '../../../src-shared/log/runs';
import { listSome } from '../../../src-shared/text';
import { FOLDER_TERMINAL, type TryoutView } from '../../../src-shared/tryouts';
import type { Backend, Terminal, Terminals, TerminalSpec } from '../../terminals/terminal';
import { UserTerminal } from '../../terminals/user/user-terminal';
import type { Worktree } from '../../worktrees/worktrees';
import { branchSurroundings } from '../branches/places';
import type { OpenProject } from '../projects/open-project';
import { requireFolder } from '../projects/require-folder';

/** A tryout runs on this machine even where subagents run in a container, because its servers are for this machine. */
const SANDBOX: Backend = { kind: 'local', sandbox: true };

/** What a terminal needs to know of a tryout's folder. It stays true while no process holds the worktree. */
export type Place = Pick<TerminalSpec, 'cwd' | 'root' | 'original' | 'borrowed' | 'readable' | 'missing' | 'checkout'>;

export function placeOf(home: string, project: OpenProject, worktree: Worktree): Place {
  const { dir: cwd, root, original, missing } = worktree;
  const { readable, checkout } = branchSurroundings(home, project);
  const borrowed = project.folder().tryouts.borrowedBy(worktree);
  return { cwd, root, original, checkout, missing, borrowed, readable: [...worktree.readable, ...readable] };
}

/** The terminals in which the user types: one for the conversation's folder, and one for each tryout. */
export class UserTerminals {
  readonly #project: OpenProject;
  readonly #terminals: Terminals;
  readonly #onChange: () => void;
  readonly #byId = new Map<string, UserTerminal>();
  #startedIn = '';

  constructor(project: OpenProject, terminals: Terminals, onChange: () => void) {
    this.#project = project;
    this.#terminals = terminals;
    this.#onChange = onChange;
  }

  get(id: string): UserTerminal {
    const terminal = this.#byId.get(id) ?? new UserTerminal(this.#onChange);
    this.#byId.set(id, terminal);
    return terminal;
  }

  startedAt(id: string): number | undefined {
    return this.#byId.get(id)?.startedAt;
  }

  /** Returns where the folder's shell was started, if it is running. The conversation may have another folder by now. */
  runningIn(): string | null {
    return this.startedAt(FOLDER_TERMINAL) === undefined ? null : this.#startedIn;
  }

  async remove(id: string): Promise<void> {
    await this.#byId.get(id)?.stop();
    this.#byId.delete(id);
  }

  /** Ends the shells of all terminals but one. */
  async stopAll(except?: string): Promise<void> {
    await Promise.all([...this.#byId].map(async ([id, terminal]) => id === except || terminal.stop()));
  }

  /** Opens a terminal in the conversation's folder. Only the user's own commands run there, so nothing confines it. */
  inFolder(): Terminal {
    const dir = (this.#startedIn = requireFolder(this.#project.dir));
    const folders = { cwd: dir, root: dir, original: null, borrowed: [], readable: [] };
    return this.#terminals.open({
      ...folders,
      backend: this.#project.localBackend(false),
      network: true,
      keepsKeys: true,
    });
  }

  /** Opens a terminal in a tryout's folder, confined as a subagent's is, because nobody has reviewed that code yet. */
  inTryout(place: Place): Terminal {
    const allowed = this.#project.ownSettings().sandbox;
    const backend = this.#project.localBackend(true);
    return this.#terminals.open({ ...place, backend, network: this.#network(), allowed, sharesPorts: true });
  }

  async mountsBorrowed(): Promise<boolean> {
    return (await this.#terminals.abilities(SANDBOX, this.#network())).mountsBorrowed;
  }

  /** Whether the set-up command may run unasked. Where only a container confines agents, it would escape that here. */
  async maySetUp(): Promise<boolean> {
    return this.#project.ownSettings().backend === 'local' || (await this.#isolation()).kind !== 'none';
  }

  async describe(place: Place | undefined): Promise<Pick<TryoutView, 'isConfined' | 'confinement'>> {
    const { kind, network, detail } = await this.#isolation();
    const isConfined = kind !== 'none';
    const missing = (place?.missing ?? []).filter((path) => !existsSync(`${place?.cwd}/${path}`));
    const sandboxed = [
      'This code is not reviewed yet, so the terminal is sandboxed. It cannot change your folder or your installed packages.',
      'Your credentials and shell profiles are hidden. Settings → Project → Sandbox allows more.',
      network
        ? 'The network is on, and ports are those of this machine. PORT names a free one.'
        : 'The network is off in Settings, so a server in this terminal cannot be opened in the browser.',
    ];
    const confinement = [
      ...(isConfined ? sandboxed : [detail, 'Installed packages are a copy of yours.']),
      this.#project.ownSettings().backend !== 'local' && "It runs on this machine, and not in the project's container.",
      missing.length > 0 &&
        `The folder lacks ${listSome(missing, 5)}. Ignored secrets are left out unless .worktreeinclude lists them.`,
      'Your editor is not confined, and nor is anything that it runs.',
    ];
    return { isConfined, confinement: confinement.filter((line) => line !== false) };
  }

  #isolation(): Promise<Isolation> {
    return this.#terminals.isolation(SANDBOX, this.#network());
  }

  #network(): boolean {
    return this.#project.settings().sandbox.network;
  }
}
