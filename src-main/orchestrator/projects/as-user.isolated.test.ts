import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { fixture, PLAIN, stubbornProcesses, writeFiles } from '../../terminals/testing/fixture';
import { standInForWindowsShells } from '../../terminals/testing/windows-shells';
import { repository } from '../../worktrees/testing/world';
import { asUser } from './as-user';

const COMMIT = ['-c', 'user.name=A', '-c', 'user.email=a@example.com', 'commit', '--allow-empty', '-m', 'Stopped'];
const POLL = { timeout: 20_000, interval: 10 };

describe.runIf(process.platform === 'linux')("Stop of the user's git", () => {
  test.each(['darwin', 'win32'] as const)('on %s lets a hook tidy up, and ends what it started', async (platform) => {
    const { original } = fixture(PLAIN, { platform });
    const { sleep, find } = stubbornProcesses();
    repository(original, { 'a.txt': 'a\n' });
    // Of these programs only Node shows its environment on macOS.
    const node = `#!/bin/sh\n'${process.execPath}' -e 'require("child_process").execFileSync("./hook")'\n`;
    const hook = `#!/bin/sh\ntrap 'touch tidied; exit 1' INT\n${sleep}\n`;
    writeFiles(original, { '.git/hooks/pre-commit': node, hook }, 0o755);
    const stop = new AbortController();
    const committing = asUser(original, stop.signal, (git) => git(COMMIT), platform).catch((error: unknown) => error);
    await expect.poll(find, POLL).toHaveLength(1);
    stop.abort();

    expect(await committing).toBe(stop.signal.reason);
    expect([find(), existsSync(join(original, 'tidied'))]).toEqual([[], true]);
    expect(execFileSync('git', ['log', '--format=%s'], { cwd: original, encoding: 'utf8' })).not.toContain('Stopped');
  });

  test('on Windows ends the real git behind the one on the PATH, which no shell of Git knows of', async () => {
    const { base, original } = fixture(PLAIN);
    standInForWindowsShells({ bash: false });
    const { sleep, find } = stubbornProcesses();
    const real = execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim();
    writeFiles(
      base,
      { 'cmd/git': `#!/bin/sh\ncase "$*" in *push) ${sleep} ;; *) exec '${real}' "$@" ;; esac\nexit\n` },
      0o755,
    );
    vi.stubEnv('PATH', `${join(base, 'cmd')}:${process.env.PATH}`);
    const stop = new AbortController();
    const pushing = asUser(original, stop.signal, (git) => git(['push']), 'win32').catch((error: unknown) => error);
    await expect.poll(find, POLL).toHaveLength(1);
    stop.abort();

    expect(await pushing).toBe(stop.signal.reason);
    await expect.poll(find, POLL).toEqual([]);
  });
});
