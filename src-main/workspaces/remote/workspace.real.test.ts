import { afterAll, beforeAll, describe } from 'vitest';
import { CAN_START_SSHD, startSshd } from '../ssh/testing/sshd';
import { remoteSubject } from '../testing/remote-subject';
import { workspaceSuite } from '../testing/workspace-suite';

describe.runIf(CAN_START_SSHD).each([
  ['in a sandbox', {}],
  ['with only busybox', { tools: 'busybox' }],
] as const)('a workspace over SSH, %s', (_, options) => {
  let server;
  beforeAll(async () => void (server = await startSshd(options)));
  afterAll(() => server[Symbol.asyncDispose]());
  workspaceSuite(
    remoteSubject(() => server.settings),
    { confined: true },
  );
});
