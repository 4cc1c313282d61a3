import { basename, dirname, join } from 'node:path';
import { listSome } from '../../../../src-shared/text';
import { confinedEnvironment } from '../../environment';
import type { Launch, Launcher, LaunchRequest, ShellContext } from '../../launcher';
import { installedPaths } from '../../outside/installed';
import { prepareState } from '../../outside/state';
import { existingPaths, isWithin, macProgram, searchPath } from '../../paths';
import { removeFolder } from '../../private-folders';
import { launchPosix } from '../../shells/local';
import type { TerminalSpec } from '../../terminal';
import { allowedMounts } from '../allowed';
import { lastingCaches } from '../caches';
import { hiddenPaths } from '../hidden-paths';
import { gitMounts, outerRepository } from '../project-mounts';
import { filesWithSecrets } from '../redacted-files';
import { stateRules } from './agent-state';
import { cloneCaches } from './cloned-caches';
import { type PathRule, profileArguments } from './profile';
import { redactedSettings, toolSettings } from './tool-settings';
import { makeOwnFolders, SUFFIX_VARIABLE } from './user-folders';

/** Confines the shells of one run on macOS. */
export class SeatbeltLauncher implements Launcher {
  readonly confined = true;
  readonly mountsBorrowed = false;
  readonly #musterHome: string;
  readonly #userFolders: readonly string[];
  readonly #untold: string[] = [];
  #ownFolders: readonly string[] = [];
  #hasCaches = false;

  constructor(musterHome: string, userFolders: readonly string[]) {
    this.#musterHome = musterHome;
    this.#userFolders = userFolders;
  }

  /** A command that needs no network needs no packages either, and so does not wait for the caches. */
  async prepare(context: ShellContext, options: { needsNetwork: boolean; signal?: AbortSignal }): Promise<void> {
    if (this.#hasCaches || !options.needsNetwork) return;
    const failed = await cloneCaches(lastingCaches(this.#musterHome, context).folder, context, options.signal);
    this.#hasCaches = !options.signal?.aborted;
    if (failed.length === 0) return;
    this.#untold.push(
      `The sandbox could not clone the user's ${listSome(failed)}, which is too large or not on the APFS volume of Muster's home. Those packages have to be fetched again, once for the project.`,
    );
  }

  launch(request: LaunchRequest): Launch {
    const { spec, folder, environment, port, program } = request;
    const caches = lastingCaches(this.#musterHome, request);
    const own = makeOwnFolders(this.#userFolders, this.#musterHome, folder);
    this.#ownFolders = own.paths;
    const allowed = allowedMounts(spec, this.#musterHome, environment);
    const redacted = filesWithSecrets(environment).filter(({ path }) => !allowed.some(({ target }) => target === path));
    const guards = gitRules(spec);
    const hidden = hiddenPaths(this.#musterHome, environment, spec.original ?? spec.root);
    const opened = allowed.map(({ access, target }): PathRule => ({
      access: access === 'read' ? 'connect' : access,
      path: target,
    }));
    using held = new DisposableStack();
    const state =
      program?.state &&
      stateRules(program.state, held.use(prepareState(program.state, request, this.#musterHome)), opened);
    const mayShow = (dir: string): boolean => !hidden.some((path) => isWithin(dir, path));
    const installed = program?.whenMissing ? installedPaths(program, searchPath(environment.PATH), mayShow) : [];
    const rules: PathRule[] = [
      ...each('none', [...hidden, ...redacted.map(({ path }) => path)]),
      ...each(
        'read',
        installed.filter((path) => !isWithin(spec.root, path) && hidden.some((dir) => isWithin(dir, path))),
      ),
      ...opened,
      ...(state?.rules ?? []),
      // These stay read-only even inside a folder that the user has made writable.
      ...each('read', [...usersFolders(spec), folder.control]),
      ...each('write', [folder.writable, caches.folder, ...own.paths]),
      ...(program?.readOnly ? each('read', [spec.root]) : [...each('write', [spec.root]), ...guards]),
    ];
    const profile = profileArguments({ rules, network: spec.network, ownPort: Number(port.PORT) || null });
    const confined = {
      ...confinedEnvironment(environment, spec.allowed),
      ...caches.variables,
      ...toolSettings(request, caches.folder),
      ...redactedSettings(request, redacted),
      [SUFFIX_VARIABLE]: own.suffix,
    };
    return {
      ...launchPosix(
        { ...request, environment: confined },
        [macProgram('/usr/bin/sandbox-exec'), ...profile],
        state?.variables,
      ),
      held: held.move(),
      limits: state?.limits ?? [],
      outdated: () =>
        JSON.stringify(gitRules(spec)) === JSON.stringify(guards) ? null : "The project's git settings had changed",
    };
  }

  news(): string[] {
    return this.#untold.splice(0);
  }

  [Symbol.asyncDispose](): Promise<void> {
    // Stop does not wait for the disk.
    for (const path of this.#ownFolders) void removeFolder(path);
    return Promise.resolve();
  }
}

function each(access: PathRule['access'], paths: readonly string[]): PathRule[] {
  return paths.map((path) => ({ access, path }));
}

/** Returns the folders outside `root` that the terminal's work reads. */
function usersFolders({ root, original, checkout, readable }: TerminalSpec): string[] {
  const project = original === null ? outerRepository(root) : [original, checkout ?? original];
  return existingPaths([...project, ...readable]).filter((path) => !isWithin(root, path));
}

/** A rule, unlike a mount, can also cover the hooks and settings that a repository does not have yet. */
function gitRules({ root, original }: TerminalSpec): PathRule[] {
  const mounts = original === null ? gitMounts(root) : [];
  const repositories = mounts
    .filter(({ target }) => basename(target) === 'config')
    .map(({ target }) => dirname(target));
  const future = repositories.flatMap((dir) =>
    ['hooks', 'config.worktree', 'commondir'].map((name) => join(dir, name)),
  );
  const rules = [...mounts.map(({ access, target }) => ({ access, path: target })), ...each('read', future)];
  return [...new Map(rules.map((rule) => [rule.path, rule])).values()].sort((a, b) => a.path.localeCompare(b.path));
}
