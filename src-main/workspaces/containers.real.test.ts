import { describe } from 'vitest';
import { busyboxImage, PODMAN_TEST_ARGS } from '../terminals/testing/podman';
import { localSubject } from './testing/local-subject';
import { workspaceSuite } from './testing/workspace-suite';

describe.runIf(process.platform === 'linux')('a local workspace in a container of its own', () => {
  const open = localSubject(() => ({ kind: 'podman', image: busyboxImage(), args: PODMAN_TEST_ARGS, shareKey: null }));
  workspaceSuite(open, { confined: true });
});
