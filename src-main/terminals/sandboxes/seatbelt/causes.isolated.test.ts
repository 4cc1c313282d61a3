import { expect, test } from 'vitest';
import type { Platform } from '../../../common/platform';
import { fixture, SANDBOXED } from '../../testing/fixture';
import { sandboxCauses } from '../causes';

const FOLDER = { path: '', owner: '', control: '', driver: '', writable: '', tmp: '' };

function causesOn(platform: Platform, output: string) {
  const { spec, home } = fixture(SANDBOXED);
  const context = { platform, spec, folder: FOLDER, environment: {}, port: {} };
  return sandboxCauses({ ...context, musterHome: home, mountsBorrowed: false, command: '', output, hasFailed: true });
}

test.each([
  ['sandbox-exec: sandbox_apply: Operation not permitted', '--disable-sandbox'],
  ["FATAL: mkdir('/var/tmp/_bazel_me'): (error: 1): Operation not permitted", '--output_user_root'],
  ['Unable to create /Users/me/Library/Developer/Xcode/DerivedData/App: Operation not permitted', '-derivedDataPath'],
  ['Error: /opt/homebrew/Cellar is not writable. You should change the ownership', 'say so in your report'],
  ['CoreSimulatorService connection became invalid.', 'simulators'],
  ['bash: /bin/ps: Operation not permitted', 'pgrep'],
  ['bash: kill: (4242) - Operation not permitted', 'background job'],
  ['Error: connect EPERM 127.0.0.1:51234', '127.0.0.1:$PORT'],
  ['dial tcp 127.0.0.1:5432: connect: operation not permitted', '127.0.0.1:$PORT'],
  ['touch: /tmp/file: Operation not permitted', 'which is not /tmp'],
])('gives one cause for "%s", and only on macOS', (output, cure) => {
  expect(causesOn('darwin', output)).toEqual([expect.stringContaining(cure)]);
  expect(causesOn('linux', output)).toEqual([]);
});
