import { expect, test } from 'vitest';
import type { Check } from '../../../src-shared/doctor';
import { settingsSchema } from '../../../src-shared/settings/settings';
import { withoutMachineNames } from './machine-names';
import { writeReport } from './report';

/** Each private text holds `zq`, or the number 77. */
const settings = settingsSchema.parse({
  machines: {
    zqname: { kind: 'ssh', host: 'zquser@zqhost', args: ['-p', '2222', '-J', 'zqgate'] },
    pods: { kind: 'kubernetes', context: 'zqcontext', namespace: 'zqspace', image: 'zq.example/zqteam/app:zqtag' },
  },
});

const failure = (name: Check['name'], detail: string): Check => ({ name, state: 'failed', detail });
const reportOf = (detail: string) =>
  writeReport('', withoutMachineNames([failure('machine:zqname', detail)], settings)).trim();

test.each([
  'ssh to zquser@zqhost failed. Run `ssh -p 2222 -J zqgate zqhost` as zquser.',
  'connect to host zqreal.example port 22: Connection refused',
  'Could not resolve hostname zqreal: Name or service not known',
  'zqother@zqreal: Permission denied (publickey)',
  'No ED25519 host key is known for [zqreal]:2222 and you have requested strict checking',
  'connect ECONNREFUSED 192.0.2.77:6443, or 2001:db8::77',
  'https://zqapi.example:6443/api did not answer for zqcontext',
  'User "zqme" cannot create jobs in the namespace "zqspace"',
  'Cannot pull zq.example/zqteam/app:zqtag: no access to zq.example/zqteam/app at zq.example',
])('a report does not tell whose machine it is: %s', (detail) => {
  expect(reportOf(detail)).not.toMatch(/zq|77/);
});

test('a report keeps the cause, and the checks that are not about a machine', () => {
  expect(reportOf('ssh to zqhost failed: connect to host 192.0.2.77 port 22: Connection refused.')).toContain(
    '- Machine <machine-1>: Failed. ssh to <host> failed: connect to host <host> port 22: Connection refused.',
  );
  const model = failure('model', 'https://api.example/v1 did not answer.');
  expect(withoutMachineNames([model, failure('machine:pods', '')], settings)[0]).toEqual(model);
});
