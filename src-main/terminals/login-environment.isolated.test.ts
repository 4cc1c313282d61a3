import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { fixture, outputOf, PLAIN, stubbornProcesses, writeFiles } from './testing/fixture';

vi.mock('node:tty', async (original) => ({ ...(await original<object>()), isatty: () => false }));

async function launchWithProfile(profile: string) {
  const { user, home, spec } = fixture(PLAIN);
  writeFiles(user, { '.bash_profile': profile, 'tools/mine': '#!/bin/sh\necho found' }, 0o755);
  vi.stubEnv('SHELL', '/bin/bash');
  vi.stubEnv('PATH', '/usr/bin:/bin');
  vi.resetModules();
  const { loadLoginEnvironment } = await import('./login-environment');
  const terminals = (await import('./terminals')).createTerminals({ home, secretVariables: () => [] });
  onTestFinished(() => terminals[Symbol.asyncDispose]() as Promise<void>);
  return { loadLoginEnvironment, terminal: terminals.open(spec), user };
}

describe.runIf(process.platform === 'linux')('the login environment', () => {
  test("gives the first command the user's tools, after those that were on the PATH", async () => {
    const { loadLoginEnvironment, terminal, user } = await launchWithProfile('PATH=$HOME/tools:/bin');
    void loadLoginEnvironment();
    expect(await outputOf(terminal, 'mine')).toBe('found\n');
    expect(process.env.PATH).toBe(`/usr/bin:/bin:${join(user, 'tools')}`);
  });

  test('gives up on a profile that hangs, and leaves none of its processes', async () => {
    const stubborn = stubbornProcesses();
    const profile = `${stubborn.sleep} & setsid ${stubborn.sleep} & trap '' TERM HUP; ${stubborn.sleep}`;
    const { loadLoginEnvironment } = await launchWithProfile(profile);
    vi.useFakeTimers({ toFake: ['setTimeout'] });
    onTestFinished(() => void vi.useRealTimers());
    const loading = loadLoginEnvironment();
    await stubborn.started();
    vi.runOnlyPendingTimers();
    await loading;
    expect(stubborn.find()).toEqual([]);
    expect(process.env.PATH).toBe('/usr/bin:/bin');
  });
});
