import { beforeAll, expect, test } from 'vitest';
import { busyboxImage, PODMAN_TEST_ARGS } from '../../terminals/testing/podman';
import { installPowerShell } from '../../terminals/testing/powershell';
import { standInForWindowsShells } from '../../terminals/testing/windows-shells';
import { checkOf, faultsOf, patient } from './testing/patient';

let pwsh: string;
beforeAll(async () => {
  const installed = await installPowerShell();
  ({ pwsh } = installed);
  return () => installed[Symbol.dispose]();
}, 600_000);

test.for([
  ['Git Bash', true],
  ['PowerShell', false],
] as const)('on Windows with %s only the sandbox fails, and the dependencies are safe', async ([name, bash]) => {
  standInForWindowsShells({ bash, pwsh });
  const { examine, expectNothingLeft } = await patient({ platform: 'win32' });
  const checkup = await examine();

  expect(checkup.checks.filter(({ state }) => state !== 'passed')).toMatchObject([
    {
      name: 'sandbox',
      state: 'failed',
      detail: 'A command wrote in the project itself and beside the project.',
      cures: [expect.stringMatching(/^No sandbox.+WSL 2/)],
    },
  ]);
  expect(checkOf(checkup, 'terminal').detail).toMatch(new RegExp(`^${name} \\d+\\.\\d+ `));
  expectNothingLeft();
});

test('on macOS every check passes, in the sandbox of its profile', async () => {
  const { examine, expectNothingLeft } = await patient({ platform: 'darwin' });
  const checkup = await examine();
  expect(faultsOf(checkup), checkup.report).toEqual({});
  expectNothingLeft();
});

test("a project's container is used and then removed, and a shared one is said to confine nothing", async () => {
  const { examine, set, dir, setProject, expectNothingLeft } = await patient();
  set('projects', { [dir]: { backend: 'podman', image: busyboxImage(), containerArgs: PODMAN_TEST_ARGS } });
  const shared = await examine();
  expect(faultsOf(shared), shared.report).toEqual({ sandbox: 'failed' });
  expect(checkOf(shared, 'sandbox').cures).toEqual([expect.stringContaining('One container for each subagent')]);
  expect(checkOf(shared, 'terminal').detail).toContain(`${busyboxImage()}, in Podman`);

  setProject('containerPerSubagent', true);
  const own = await examine();
  expect(faultsOf(own), own.report).toEqual({});
  expectNothingLeft();

  setProject('image', 'localhost/muster-no-such-image');
  expect(checkOf(await examine(), 'terminal')).toMatchObject({
    state: 'failed',
    detail: expect.stringContaining('podman pull'),
  });
});
