import { type ChildProcess, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { fromDebian } from '../projects/toolchains.ts';
import { hold } from './holder.ts';

const LOGIN = '/org/freedesktop/secrets/collection/login';

/** This bus starts no service on demand, so a keyring that has been stopped stays away, and nothing asks for a password. */
const busConfig = (dir: string) => `<busconfig>
  <type>session</type>
  <listen>unix:dir=${dir}</listen>
  <policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy>
</busconfig>`;

/** Makes a GNOME session of its own: a bus, a home folder, and a keyring that can be started, locked and stopped. */
export async function keyringSession() {
  await fromDebian('gnome-keyring', 'dbus-daemon', 'dbus-bin', 'libsecret-1-0');
  const home = mkdtempSync(join(tmpdir(), 'muster-keyring-'));
  writeFileSync(join(home, 'bus.conf'), busConfig(home));
  const bus = await hold(
    ['dbus-run-session', `--config-file=${join(home, 'bus.conf')}`, '--'],
    'echo "$DBUS_SESSION_BUS_ADDRESS"',
  );
  const env = {
    DBUS_SESSION_BUS_ADDRESS: bus.line,
    HOME: home,
    XDG_DATA_HOME: home,
    XDG_RUNTIME_DIR: home,
    XDG_CURRENT_DESKTOP: 'GNOME',
  };
  const options = { env: { PATH: process.env.PATH, ...env } };
  const ask = (...words: string[]) =>
    spawnSync('dbus-send', ['--session', '--print-reply', '--dest=org.freedesktop.secrets', ...words], options);
  const state = () =>
    String(
      ask(LOGIN, 'org.freedesktop.DBus.Properties.Get', 'string:org.freedesktop.Secret.Collection', 'string:Locked')
        .stdout,
    );
  let daemon: ChildProcess | undefined;

  async function stop(): Promise<void> {
    if (daemon?.kill()) await once(daemon, 'exit');
  }

  return {
    env,
    stop,
    /** Starts the keyring and unlocks it, as signing in to the desktop does. */
    async start() {
      const args = ['--foreground', '--unlock', '--components=secrets'];
      daemon = spawn('gnome-keyring-daemon', args, { ...options, stdio: ['pipe', 'ignore', 'ignore'] });
      daemon.stdin?.end('a made-up password');
      await expect.poll(state).toContain('boolean false');
    },
    lock() {
      ask('/org/freedesktop/secrets', 'org.freedesktop.Secret.Service.Lock', `array:objpath:${LOGIN}`);
      expect(state()).toContain('boolean true');
    },
    async [Symbol.asyncDispose]() {
      await stop();
      await bus[Symbol.asyncDispose]();
      rmSync(home, { recursive: true, force: true });
    },
  };
}
