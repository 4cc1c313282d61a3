import { execFile, execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';

const FILES_IN_FOLDER = 10;
const IDENTITY = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
const GIT_ENV = { ...process.env, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };

/** Yields source files of 1 to 8 KB times `scale`, all different and the same at every call, ten to a folder. */
function* sourceFiles(count: number, scale: number): Generator<{ path: string; content: string }> {
  let seed = 1;
  const below = (limit: number): number => (seed = (seed * 48271) % 2147483647) % limit;
  const line = (): string => `export const value${below(1e6)} = combine(item${below(1e3)}, ${below(1e9)});\n`;
  for (let index = 0; index < count; index++) {
    const folder = Math.floor(index / FILES_IN_FOLDER);
    const path = `packages/p${Math.floor(folder / 25)}/m${folder % 25}/f${index % FILES_IN_FOLDER}.ts`;
    yield { path, content: Array.from({ length: (18 + below(128)) * scale }, line).join('') };
  }
}

/** Waits until all that was written has reached the disk, so that no measurement pays for the one before it. */
export function flushDisk(dir: string): void {
  execFileSync('sync', ['--file-system', dir]);
}

/**
 * A generated, packed repository, with room beside it for homes and worktrees. They are all deleted together at the
 * end, because ext4 can be slow to make files for a minute after many were deleted.
 */
export class Project implements Disposable {
  readonly #folder = realpathSync(mkdtempSync(join(tmpdir(), 'muster-bench-')));
  readonly dir = join(this.#folder, 'shop');
  /** The sum of the files' sizes. */
  readonly bytes: number = 0;

  constructor(files: number, scale = 1) {
    for (const { path, content } of sourceFiles(files, scale)) {
      this.write(path, content);
      this.bytes += content.length;
    }
    this.git('init', '--initial-branch=main');
    this.commit();
  }

  write(path: string, content: string): void {
    mkdirSync(dirname(join(this.dir, path)), { recursive: true });
    writeFileSync(join(this.dir, path), content);
  }

  commit(): void {
    this.git('add', '--all');
    this.git('-c', 'maintenance.auto=false', 'commit', '--quiet', '--message=Add files');
    this.git('repack', '-adq', '--window=0');
  }

  git(...args: string[]): string {
    return execFileSync('git', [...IDENTITY, ...args], { cwd: this.dir, encoding: 'utf8', env: GIT_ENV });
  }

  newFolder(name: string): string {
    return mkdtempSync(join(this.#folder, `${name}-`));
  }

  /** Has git forget the linked worktrees and their branches. Their files stay until the end. */
  forgetWorktrees(): void {
    rmSync(join(this.dir, '.git', 'worktrees'), { recursive: true, force: true });
    const branches = this.git('branch', '--format=%(refname:short)').split('\n');
    const others = branches.filter((name) => name !== '' && name !== 'main');
    if (others.length > 0) this.git('branch', '--quiet', '-D', ...others);
  }

  [Symbol.dispose](): void {
    rmSync(this.#folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** Returns the seconds that git takes to add this many linked worktrees, two at a time. */
export async function timeWorktreeAdds(project: Project, count: number): Promise<number> {
  const folder = project.newFolder('linked');
  const paths = Array.from({ length: count }, (_, index) => join(folder, `w${index}`)).values();
  const options = { cwd: project.dir, env: GIT_ENV };
  const addAll = async (): Promise<void> => {
    for (const path of paths) await promisify(execFile)('git', ['worktree', 'add', '-q', '--detach', path], options);
  };
  flushDisk(folder);
  const start = performance.now();
  await Promise.all([addAll(), addAll()]);
  const seconds = (performance.now() - start) / 1000;
  project.forgetWorktrees();
  return seconds;
}
