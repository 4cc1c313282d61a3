import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { App } from '../../e2e/helpers/app.ts';
import { start } from '../../scripts/testing/shipped.ts';
import { hold } from './holder.ts';

const USER = 'muster-test';

const COVER = `for dir in etc opt usr var home; do
  mkdir "$LAYERS/$dir" "$LAYERS/$dir.work"
  mount -t overlay -o "lowerdir=/$dir,upperdir=$LAYERS/$dir,workdir=$LAYERS/$dir.work,volatile" overlay "/$dir"
done
# A package's scripts must find no way to the real kernel's AppArmor.
if [ -d /sys/kernel/security ]; then mount -t tmpfs none /sys/kernel/security; fi
useradd --no-log-init --create-home ${USER}
echo $$`;

export type Machine = Awaited<ReturnType<typeof privateMachine>>;

/**
 * Makes a private view of this machine, with an ordinary user in it. Whatever is installed there goes to overlays in a
 * mount namespace, and is gone on disposal. Only root can make one.
 */
export async function privateMachine() {
  const layers = mkdtempSync(join(tmpdir(), 'muster-machine-'));
  const holder = await hold(['unshare', '--mount', '--propagation=private'], COVER, { ...process.env, LAYERS: layers });
  const enter = ['--target', holder.line, '--mount'];
  const asRoot = (script: string, ...args: string[]): string =>
    execFileSync('nsenter', [...enter, 'sh', '-ec', script, 'sh', ...args], { encoding: 'utf8', stdio: 'pipe' }).trim();

  return {
    asRoot,
    /** Gives the app's home and project to the user, and starts a program as them, with no Node of the tests' on the PATH. */
    asUser(app: App, command: string[], env: object = {}) {
      const folder = dirname(app.home);
      const XAUTHORITY = join(folder, 'xauthority');
      if (process.env.XAUTHORITY) copyFileSync(process.env.XAUTHORITY, XAUTHORITY);
      asRoot(`chown -R ${USER}: "$1"`, folder);
      const user = ['setpriv', `--reuid=${USER}`, `--regid=${USER}`, '--init-groups', 'env', '-C', app.project];
      const own = {
        HOME: `/home/${USER}`,
        PATH: '/usr/bin:/bin',
        SHELL: '/bin/sh',
        XAUTHORITY,
        MUSTER_LOCAL_SERVERS: '',
      };
      return start(app, 'nsenter', [...enter, ...user, ...command], { ...own, ...env });
    },
    async [Symbol.asyncDispose]() {
      await holder[Symbol.asyncDispose]();
      rmSync(layers, { recursive: true, force: true });
    },
  };
}
