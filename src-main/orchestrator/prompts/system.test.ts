import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { chooseShell, findPowerShell } from '../../terminals/shells/choice';
import { world } from '../../worktrees/testing/world';
import { harness, isMain, runs } from '../testing/harness';
import { describeSystem } from './system';

test('a model in a container is told of Linux, whatever the host', async () => {
  expect(await describeSystem(chooseShell('win32', { kind: 'podman' }))).toMatch(/^The system is Linux, with sh\./);
});

test('a model in Windows PowerShell is told what that version lacks', async () => {
  expect(await describeSystem(findPowerShell({}))).toMatch(
    /^The system is Windows, with Windows PowerShell 5\.1\..* no &&/,
  );
});

test.skipIf(process.platform === 'win32')("a model on macOS is told what the system's bash lacks", async () => {
  const file = join(world().top, 'bash');
  writeFileSync(file, '#!/bin/sh\necho "GNU bash, version 3.2.57(1)-release (arm64-apple-darwin25)"', { mode: 0o755 });
  expect(await describeSystem({ kind: 'posix', name: 'bash', file, platform: 'darwin' })).toMatch(
    /^The system is macOS, with bash 3\.2\..* BSD.* no associative arrays/,
  );
});

test('the main agent is told of the shell that its next command runs in', async () => {
  const h = await harness(
    { main: [runs('echo "$MSYSTEM"'), 'done'] },
    { platform: 'win32', settings: { mode: 'hands-off' } },
  );
  const prompt = () => h.server.requests.findLast(isMain).system;
  await h.turn();
  expect(prompt()).toMatch(/The system is Windows, with Git Bash \d\.\d\./);
  expect(h.mainText()).toContain('MINGW64');

  h.setProject('landing', { verifyCommand: '.\\gradlew.bat test' });
  await h.turn();
  expect(prompt()).toContain('Write PowerShell, not bash.');
});
