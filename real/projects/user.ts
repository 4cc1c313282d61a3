import { execFile, execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { FIRST_PRICE, FRUITS, type Recipe } from './recipe.ts';

/** Variables that would lead a toolchain to the machine's caches and settings. Those for registries are kept. */
const OF_THE_MACHINE =
  /^(XDG_\w+_HOME|GO(PATH|CACHE|MODCACHE|FLAGS|ENV|WORK)|CARGO_(HOME|TARGET_DIR|INCREMENTAL|TERM_COLOR)|RUSTC_WRAPPER|MAVEN_(OPTS|ARGS)|PIP_(CACHE_DIR|FIND_LINKS)|PYTHON\w+|VIRTUAL_ENV|PNPM_HOME|npm_(?!config_registry)\w+|GIT_CONFIG_GLOBAL|FORCE_COLOR|CI|ELECTRON_RUN_AS_NODE)$/i;

function writeFile(path: string, content: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

/** A simulated user with a new home folder, which holds a project that has been built and tested once. */
export class User implements Disposable {
  readonly recipe: Recipe;
  private readonly folder = realpathSync(mkdtempSync(join(tmpdir(), 'muster-user-')));
  /** Muster's home, at its usual place in the user's home folder. */
  readonly home = join(this.folder, '.app');
  readonly project = join(this.folder, 'code', 'shop');
  /** Overrides for this process's environment, for any command that runs as this user. */
  readonly env: NodeJS.ProcessEnv = {};
  /** What the install and the first run of the tests printed. */
  firstBuild = '';

  private constructor(recipe: Recipe) {
    this.recipe = recipe;
  }

  static async of(recipe: Recipe): Promise<User> {
    const user = new User(recipe);
    try {
      await user.setUp();
      return user;
    } catch (error) {
      user[Symbol.dispose]();
      throw error;
    }
  }

  private async setUp(): Promise<void> {
    const { recipe, folder, env } = this;
    for (const name of Object.keys(process.env)) if (OF_THE_MACHINE.test(name)) env[name] = undefined;
    Object.assign(env, { HOME: folder }, await recipe.toolchain(folder));

    const inHome = { '.gitconfig': '[user]\nname = Test\nemail = test@example.com\n', ...recipe.inHome };
    for (const [path, content] of Object.entries(inHome)) writeFile(join(folder, path), content);
    for (const [path, content] of Object.entries(recipe.files)) this.write({ path, content });
    for (const fruit of FRUITS) this.write(recipe.source(fruit, FIRST_PRICE));
    await this.run('git init --initial-branch=main && git add --all && git commit --message=Start');
    this.firstBuild = await this.run([recipe.install, recipe.test].filter(Boolean).join(' && '));
    await this.run('git add --all && git commit --allow-empty --message="Lock the dependencies"');
  }

  /** Runs a command in the project, with no sandbox. It returns all that was printed, and rejects on a failure. */
  run(command: string): Promise<string> {
    const options = { cwd: this.project, env: { ...process.env, ...this.env }, maxBuffer: Infinity };
    return new Promise((resolve, reject) => {
      execFile('sh', ['-c', `exec 2>&1 </dev/null; ${command}`], options, (error, output) =>
        error ? reject(new Error(`The user's command failed: ${command}\n${output}`)) : resolve(output),
      );
    });
  }

  read(path: string): string {
    return readFileSync(join(this.project, path), 'utf8');
  }

  write({ path, content }: { path: string; content: string }): void {
    writeFile(join(this.project, path), content);
  }

  /** Returns a digest of each entry in the user's home folder, except Muster's home, by path from the project. */
  digests(): Map<string, string> {
    const digests = new Map<string, string>();
    const visit = (folder: string): void => {
      for (const entry of readdirSync(folder, { withFileTypes: true })) {
        const path = join(folder, entry.name);
        if (path === this.home) continue;
        if (entry.isDirectory()) visit(path);
        const content = entry.isFile() ? readFileSync(path) : entry.isSymbolicLink() ? readlinkSync(path) : 'folder';
        digests.set(relative(this.project, path), createHash('sha256').update(content).digest('hex'));
      }
    };
    visit(this.folder);
    return digests;
  }

  [Symbol.dispose](): void {
    // Go makes the folders of its module cache read-only.
    execFileSync('chmod', ['-R', 'u+rwX', this.folder]);
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
