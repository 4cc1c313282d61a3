import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { type Change, type File, modeOf, textOf, type Tree } from './files.ts';

/** The user's real folder. */
export class Folder {
  readonly dir: string;
  readonly #env: NodeJS.ProcessEnv;

  constructor(dir: string, env: NodeJS.ProcessEnv) {
    this.dir = dir;
    this.#env = env;
  }

  git(...args: string[]): string {
    return execFileSync('git', args, { cwd: this.dir, env: this.#env, stdio: 'pipe', encoding: 'utf8' });
  }

  makeFolder(path: string): void {
    fs.mkdirSync(join(this.dir, path), { recursive: true });
  }

  /** Saves by a rename, as an editor does, so that a snapshot never sees half of a file. */
  save(change: Change): void {
    for (const { from, to } of change.values()) {
      if (to) {
        const draft = join(this.dir, '..', 'draft');
        this.makeFolder(dirname(to.path));
        fs.writeFileSync(draft, textOf(to));
        fs.chmodSync(draft, modeOf(to));
        fs.renameSync(draft, join(this.dir, to.path));
      }
      if (from && from.path !== to?.path) fs.rmSync(join(this.dir, from.path));
    }
  }

  /** Returns the tree with each `ownerOnly: 'perhaps'` replaced by what the real file's permissions say. */
  settle(tree: Tree): Tree {
    const isPrivate = ({ path }: File) => (fs.statSync(join(this.dir, path)).mode & 0o077) === 0;
    return new Map(
      [...tree].map(([id, file]) => [
        id,
        file.ownerOnly === 'perhaps' ? { ...file, ownerOnly: isPrivate(file) } : file,
      ]),
    );
  }

  /** Whether the real files at these paths match the tree. This tells which of two allowed outcomes happened. */
  agreesOn(paths: readonly string[], tree: Tree): boolean {
    const files = new Map([...tree.values()].map((file) => [file.path, file]));
    return paths.every((path) => this.#difference(path, files.get(path)) === undefined);
  }

  /** Lists how the real folder differs from the tree, and the user's lines that are nowhere in the folder. */
  compare(tree: Tree, folders: readonly string[]): { differences: string[]; lost: string[] } {
    const files = new Map([...tree.values()].map((file) => [file.path, file]));
    const found = this.#list('');
    const wanted = new Set([...folders, ...[...files.keys()].map(dirname)].map((path) => `${path}/`));
    wanted.delete('./');
    const differences = [...new Set([...files.keys(), ...wanted, ...found])].flatMap((path) => {
      if (!path.endsWith('/')) return this.#difference(path, files.get(path)) ?? [];
      if (wanted.has(path) === found.includes(path)) return [];
      return `the folder ${path} ${wanted.has(path) ? 'is gone' : 'should not be there'}`;
    });
    if (differences.length === 0) return { differences, lost: [] };
    const present = new Set(found.flatMap((path) => (path.endsWith('/') ? [] : this.#read(path).split('\n'))));
    const lost = [...files.values()].flatMap(({ path, lines }) =>
      lines.filter((line) => line.startsWith('# user') && !present.has(line)).map((line) => `"${line}" of ${path}`),
    );
    return { differences, lost };
  }

  #difference(path: string, file?: File): string | undefined {
    const stats = fs.lstatSync(join(this.dir, path), { throwIfNoEntry: false });
    if (!stats || !file) return stats ? `${path} should not be there` : file && `${path} is gone`;
    const [has, wants] = [this.#read(path).split('\n'), textOf(file).split('\n')];
    const at = [...wants, undefined].findIndex((line, index) => line !== has[index]);
    if (at >= 0) return `${path} has "${has[at]}" in place of "${wants[at]}"`;
    const mode = stats.mode & 0o777;
    if (file.ownerOnly === 'perhaps' && mode === modeOf({ ...file, ownerOnly: false })) return undefined;
    return mode === modeOf(file) ? undefined : `${path} has mode ${mode.toString(8)}, not ${modeOf(file).toString(8)}`;
  }

  #read(path: string): string {
    return fs.readFileSync(join(this.dir, path), 'utf8');
  }

  /** Lists all paths below a prefix, except `.git`. A folder's path ends in a slash. */
  #list(prefix: string): string[] {
    return fs.readdirSync(join(this.dir, prefix), { withFileTypes: true }).flatMap((entry) => {
      const path = prefix + entry.name;
      if (path === '.git') return [];
      return entry.isDirectory() ? [`${path}/`, ...this.#list(`${path}/`)] : [path];
    });
  }
}
