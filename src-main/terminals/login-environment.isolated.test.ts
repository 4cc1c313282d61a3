import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { fixture, outputOf, PLAIN, stubbornProcesses, writeFiles } from './testing/fixture';

vi.mock('node:tty', async (original) => ({ ...(await original<object>()), isatty: () => false }));

async function launchWithProfile(profile: string, path = '/usr/bin:/bin') {
  const { user, home, spec } = fixture(PLAIN);
  writeFiles(user, { '.bash_profile': profile, 'tools/mine': '#!/bin/sh\necho found' }, 0o755);
  vi.stubEnv('SHELL', '/bin/bash');
  vi.stubEnv('PATH', path);
  vi.resetModules();
  const { loadLoginEnvironment, userEnvironment } = await import('./login-environment');
  const terminals = (await import('./terminals')).createTerminals({ home, secretVariables: () => [] });
  onTestFinished(() => terminals[Symbol.asyncDispose]() as Promise<void>);
  return { loadLoginEnvironment, userEnvironment, terminal: terminals.open(spec), user };
}

describe.runIf(process.platform === 'linux')('the login environment', () => {
  test("gives the first command the user's tools, before the system's and after those chosen for this start", async () => {
    const { loadLoginEnvironment, terminal, user } = await launchWithProfile(
      'PATH=$HOME/tools:/bin',
      '/chosen:/usr/bin:/bin',
    );
    void loadLoginEnvironment();
    expect(await outputOf(terminal, 'mine')).toBe('found\n');
    expect(process.env.PATH).toBe(`/chosen:${join(user, 'tools')}:/bin:/usr/bin`);
  });

  test("after a start from Finder, gives the profile's git, variables and key agent, and a language", async () => {
    const profile = 'export PATH=$HOME/brew:$PATH JAVA_HOME=/jdk SSH_AUTH_SOCK=$HOME/agent.sock';
    const { loadLoginEnvironment, userEnvironment, user } = await launchWithProfile(
      profile,
      '/usr/bin:/bin:/usr/sbin:/sbin',
    );
    writeFiles(user, { 'brew/git': '#!/bin/sh\necho "$0"' }, 0o755);
    vi.stubEnv('SSH_AUTH_SOCK', join(user, 'com.apple.launchd.a1B2c3/Listeners'));
    for (const name of ['LANG', 'JAVA_HOME']) vi.stubEnv(name, undefined);
    await loadLoginEnvironment('darwin');

    expect(execFileSync('git', { encoding: 'utf8' })).toBe(`${join(user, 'brew/git')}\n`);
    expect(userEnvironment()).toMatchObject({
      JAVA_HOME: '/jdk',
      SSH_AUTH_SOCK: join(user, 'agent.sock'),
      LANG: expect.stringMatching(/UTF-8$/),
    });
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
