import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, chownSync, mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { processes } from '../../common/testing/processes.ts';
import { imageArchive, importArguments } from './image.ts';
import { ENGINE_TEST_ARGS, PODMAN_TEST_ARGS } from './podman.ts';

/** The id of the user `nobody`, and of their group. */
export const ORDINARY_USER = 65_534;
/** Only root can start a Docker daemon, or act as another user. */
export const CAN_START_ENGINES = process.platform === 'linux' && process.getuid?.() === 0;

export type PrivateEngine = Awaited<ReturnType<typeof startPrivateEngine>>;

/**
 * Starts a Docker daemon, or sets up rootless Podman, for an ordinary user and in namespaces of its own. Each folder
 * of `shown` appears there under its name in `folder`, since that user may not be able to reach it where it is.
 */
export async function startPrivateEngine(kind: 'docker' | 'podman', shown: Record<string, string> = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'muster-containers-')));
  chmodSync(folder, 0o755);
  const [home, runtime] = [join(folder, 'user'), join(folder, 'run')];
  for (const dir of [home, runtime]) {
    mkdirSync(dir, { mode: 0o700 });
    chownSync(dir, ORDINARY_USER, ORDINARY_USER);
  }

  const namespaces = ['--mount', '--pid', '--mount-proc', '--kill-child'];
  const script = [join(import.meta.dirname, 'private-engine.sh'), folder, kind, String(ORDINARY_USER)];
  const mounts = Object.entries(shown).flatMap(([name, dir]) => [dir, join(folder, name)]);
  const holder = spawn('unshare', [...namespaces, 'sh', ...script, ...mounts]);
  let complaint = '';
  holder.stderr.on('data', (text) => (complaint += text));
  const closed = once(holder, 'close');
  const end = async () => {
    holder.stdin.on('error', () => {}).end();
    await closed;
    rmSync(folder, { recursive: true, force: true });
    const groups = ['/sys/fs/cgroup', '-ignore_readdir_race', '-type', 'd', '-path', `*/${basename(folder)}*`];
    execFileSync('find', [...groups, '-delete']);
  };
  if (await Promise.race([once(holder.stdout, 'data').then(() => false), closed])) {
    await end();
    throw new Error(`The test's ${kind} did not start: ${complaint}`);
  }

  const first = processes().find(({ parent }) => parent === holder.pid)!;
  const address = { DOCKER_HOST: `unix://${folder}/docker.sock`, DOCKER_CONFIG: join(home, '.docker') };
  const env = { PATH: process.env.PATH, HOME: home, XDG_RUNTIME_DIR: runtime, ...(kind === 'docker' && address) };
  const enter = [`--target=${first.pid}`, '--mount', '--pid', `--setuid=${ORDINARY_USER}`, `--setgid=${ORDINARY_USER}`];
  /** Returns the arguments with which `nsenter` runs a command as the ordinary user. */
  const asUser = (cwd: string, ...command: string[]) => [...enter, 'env', `--chdir=${cwd}`, ...command];
  const run = (args: string[], input?: Buffer) =>
    execFileSync('nsenter', asUser(home, kind, ...args), { env, input, encoding: 'utf8', stdio: 'pipe' }).trim();
  const archive = imageArchive();
  const addImage = (name: string, ...changes: string[]) => (run(importArguments(name, ...changes), archive), name);
  return {
    kind,
    folder,
    args: kind === 'podman' ? PODMAN_TEST_ARGS : ENGINE_TEST_ARGS,
    /** The variables that lead any user's `docker` to this daemon. */
    address,
    env,
    asUser,
    addImage,
    run: (...args: string[]) => run(args),
    [Symbol.asyncDispose]: end,
  };
}
