import type { SshSettings } from '../../../src-shared/settings/machines';
import { shellWord } from '../../common/shell-word';

export const NOT_INSTALLED = 'ssh was not found. Install the OpenSSH client, and put it on your PATH.';

/** ssh exits with this status for its own failures, and otherwise with that of the remote command. */
const SSH_FAILED = 255;

/** Each row has a pattern for the line of ssh's that names a cause, and the cure. The first row that matches counts. */
const CURES: [RegExp, (command: string) => string][] = [
  [
    /host key for .* (has changed|was revoked)/i,
    (command) => `Ask the machine's owner why, and only then run \`${command}\` in a terminal and follow its advice.`,
  ],
  [
    /No \S+ host key is known|Host key verification failed/,
    (command) => `Run \`${command}\` once in a terminal and check the fingerprint.`,
  ],
  [
    /Permission denied \(|Too many authentication failures/,
    (command) =>
      `Make \`${command}\` work without a prompt: check the user and the key, give a key with a passphrase to ` +
      '`ssh-add`, or keep a ControlMaster connection open.',
  ],
  [/Could not resolve hostname/, () => "Check the host's name, and your network or VPN."],
  [/Connection refused/, () => 'Check the port, and that sshd is running there.'],
  [
    /timed out|not responding|No route to host|Network is unreachable/,
    () => 'Check that the machine is on, and your network or VPN.',
  ],
  [
    /^command-line|Bad (configuration option|port|owner)|bad configuration options|Can't open user config/,
    () => "Correct the machine's arguments, or your ssh config.",
  ],
];

/** Says why ssh ended, from its exit status and what it wrote to its standard error. */
export function whyEnded({ host, args }: SshSettings, status: number | null, stderr: string): string {
  const lines = stderr
    .split(/[\r\n]+/)
    .flatMap((line) => line.replace(/^(ssh:)?[@\s]*/, '').replace(/[@.\s]*$/, '') || []);
  const said = lines.length > 0 ? `: ${lines.slice(-2).join('; ')}` : '';
  if (status === 0 || status === null) return `The connection to ${host} was closed.`;
  if (status !== SSH_FAILED) {
    const cure = 'If it never started, check that the account there has a POSIX login shell, and `sh`.';
    return `The shell on ${host} ended with status ${status}${said}. ${cure}`;
  }
  const command = ['ssh', ...args, host]
    .map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : shellWord(word)))
    .join(' ');
  for (const [pattern, cure] of CURES) {
    const cause = lines.find((line) => pattern.test(line));
    if (cause) return `ssh to ${host} failed: ${cause}. ${cure(command)}`;
  }
  return `The connection to ${host} was lost${said}.`;
}
