import { execFile, spawn } from 'node:child_process';
import { codeOf } from '../../../src-shared/problem';
import type { SshSettings } from '../../../src-shared/settings/machines';
import { logSwallowed } from '../../common/diagnostics';
import { THIS_PLATFORM } from '../../common/platform';
import { type Environment, hostEnvironment } from '../../terminals/environment';
import { loginEnvironmentLoaded, userEnvironment } from '../../terminals/login-environment';
import { MARK_VARIABLE, newMark, sweepOnDeath } from '../../terminals/shells/process-marks';
import type { Host, Link } from '../remote/host';
import { sshArguments } from './ssh-arguments';
import { NOT_INSTALLED, whyEnded } from './ssh-endings';

/** A jump host's ssh does not get our options, so the environment keeps it from opening a window to ask. */
const NO_ASKPASS: Environment = { SSH_ASKPASS_REQUIRE: 'never', SSH_ASKPASS: 'false' };

const KEPT_STDERR = 4000;
/** A proxy or a ControlMaster can hold ssh's streams open after it has exited, so their end is awaited only this long. */
const LAST_OUTPUT_MS = 500;

/** Reaches a machine through the user's own ssh. `secretVariables` names the further variables that hold models' keys. */
export function sshHost(settings: SshSettings, secretVariables: () => readonly string[] = () => []): Host {
  const links = new Set<Link>();
  const disposed = new AbortController();
  return {
    async connect(signal) {
      await loginEnvironmentLoaded();
      const env = { ...hostEnvironment(secretVariables(), userEnvironment()), ...NO_ASKPASS };
      const version = await sshVersion(env, signal);
      signal.throwIfAborted();
      disposed.signal.throwIfAborted();
      const link = startLink(settings, sshArguments(settings, version), env);
      links.add(link);
      void link.ended.then(() => links.delete(link));
      return link;
    },
    gone: new Promise(() => {}),
    async [Symbol.asyncDispose]() {
      disposed.abort();
      for (const link of links) link[Symbol.dispose]();
      await Promise.all([...links].map((link) => link.ended));
    },
  };
}

/** A failure is not reported from here, since the link's own start meets it again. */
function sshVersion(env: Environment, signal: AbortSignal): Promise<string> {
  return new Promise((resolve) => {
    execFile('ssh', ['-V'], { env, signal, windowsHide: true }, (_error, _stdout, stderr) => resolve(stderr));
  });
}

function startLink(settings: SshSettings, args: string[], env: Environment): Link {
  // A session of its own keeps ssh from Muster's terminal. On Windows, a child that is not detached dies with Muster.
  const detached = THIS_PLATFORM !== 'win32';
  const child = spawn('ssh', args, { env: { ...env, [MARK_VARIABLE]: newMark() }, detached, windowsHide: true });
  const watched = sweepOnDeath();
  const ending = Promise.withResolvers<string>();
  let stderr = '';
  child.stderr.setEncoding('utf8').on('data', (text: string) => (stderr = (stderr + text).slice(-KEPT_STDERR)));
  // A stream fails only when ssh ends, and `ended` tells why.
  for (const stream of child.stdio) stream?.on('error', () => {});
  const closeStreams = (): void => child.stdio.forEach((stream) => stream?.destroy());

  child.on('error', (error) =>
    ending.resolve(codeOf(error) === 'ENOENT' ? NOT_INSTALLED : `ssh could not be started: ${error.message}.`),
  );
  child.on('exit', () => setTimeout(closeStreams, LAST_OUTPUT_MS).unref());
  child.on('close', (status) => ending.resolve(whyEnded(settings, status, stderr)));

  return {
    input: child.stdin,
    output: child.stdout,
    ended: ending.promise.finally(() => watched[Symbol.dispose]()),
    [Symbol.dispose]() {
      const isRunning = child.exitCode === null && child.signalCode === null;
      try {
        // The group includes a ProxyCommand, which may still be waiting for its own connection.
        if (isRunning && child.pid) process.kill(detached ? -child.pid : child.pid, 'SIGKILL');
      } catch (error) {
        logSwallowed('ending ssh', error);
      }
      closeStreams();
    },
  };
}
