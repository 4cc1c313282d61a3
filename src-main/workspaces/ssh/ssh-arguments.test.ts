import { expect, test } from 'vitest';
import { sshArguments } from './ssh-arguments';

const argumentsFor = (args: string[], version = 'OpenSSH_9.2p1') =>
  sshArguments({ kind: 'ssh', host: 'box', args, maxConcurrent: 1 }, version);

test.each([
  ['OpenSSH_7.4p1, OpenSSL 1.0.2k-fips', false, false],
  ['OpenSSH_for_Windows_8.6p1, LibreSSL 3.4.3', true, false],
  ['OpenSSH_8.7p1', true, true],
  ['OpenSSH_10.0p2', true, true],
])('%s is given only the options that it knows', (version, remoteCommand, stdinNull) => {
  const args = argumentsFor([], version);
  expect([args.includes('RemoteCommand=none'), args.includes('StdinNull=no')]).toEqual([remoteCommand, stdinNull]);
});

test('flags that are run together are told apart from their values', () => {
  const args = argumentsFor(['-AC4p2222', '-L', '80:a:80', '-i', '-A', '-oUser=me']);
  expect(args.slice(-10, -1)).toEqual(['-4', '-p', '2222', '-i', '-A', '-o', 'User=me', '--', 'box']);
  expect(args.at(-11)).toBe('-C');
});

test.each(['other-host', '--', '-i', '-G', '--port'])('the argument %s is refused', (word) => {
  expect(() => argumentsFor([word])).toThrow(`Muster cannot pass "${word}" to ssh.`);
});
