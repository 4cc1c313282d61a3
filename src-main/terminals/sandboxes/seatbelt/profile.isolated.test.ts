import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createOwnerFolder } from '../../private-folders';
import type { SpawnedProgram } from '../../program';
import { newMark } from '../../shells/process-marks';
import type { TerminalSpec } from '../../terminal';
import { fixture, SANDBOXED, writeFiles } from '../../testing/fixture';
import { SeatbeltLauncher } from './launcher';
import { readProfile, type Profile } from './testing/reader';

function mac() {
  const made = fixture(SANDBOXED, { platform: 'darwin' });
  /** Reads the profile that the launcher gives a shell. */
  async function profileOf(changes: Partial<TerminalSpec> = {}, environment = {}, program?: SpawnedProgram) {
    await using owner = await createOwnerFolder(made.home);
    const launch = new SeatbeltLauncher(made.home, []).launch({
      platform: 'darwin',
      spec: { ...made.spec, ...changes },
      folder: owner.newTerminalFolder('local'),
      environment,
      port: { PORT: '23456' },
      files: { command: 'command', state: 'state' },
      mark: newMark(),
      ...(program && { program }),
    });
    launch.held?.[Symbol.dispose]();
    await launch.kill(null);
    return { ...readProfile(launch.args), text: launch.args[launch.args.indexOf('-p') + 1]! };
  }
  return { ...made, profileOf };
}

/** Each request is an operation, a name and any traits, with `|` between them. */
function allowedOf(profile: Profile, requests: string[]) {
  return requests.filter((request) => {
    const [operation = '', ...rest] = request.split('|');
    return profile.allows(operation, ...rest);
  });
}

function expectOnly(profile: Profile, allowed: string[], refused: string[]) {
  expect(allowedOf(profile, [...allowed, ...refused])).toEqual(allowed);
}

describe.runIf(process.platform !== 'win32')('the profile', () => {
  test('lets an agent that saves its sign-in by a rename replace that file, and no other', async () => {
    const { user, profileOf } = mac();
    const dir = join(user, 'state (work)');
    writeFiles(dir, { 'auth.json': '' });
    const state = { paths: [dir], keptIn: null, signIns: [join(dir, 'auth.json')], renames: { temporary: '.auth-' } };
    const removing = (...names: string[]) => names.map((name) => `file-write-unlink|${join(dir, name)}`);
    expectOnly(await profileOf({}, {}, { file: 'sh', args: [], state }), removing('auth.json', '.auth-a1b2'), [
      ...removing('.', 'config.toml', 'xauth-a1b2'),
      `file-write-data|${join(dir, 'hooks.json')}`,
    ]);
  });

  test('allows what ordinary tools need, and nothing that acts outside', async () => {
    const services = (names: string) => names.split(' ').map((name) => `mach-lookup|com.apple.${name}`);
    expectOnly(
      await mac().profileOf({ network: true }),
      [
        ...services('FSEvents trustd.agent SecurityServer system.opendirectoryd.libinfo bsd.dirhelper'),
        ...'process-exec process-fork pseudo-tty ipc-posix-sem user-preference-read signal||same-sandbox'.split(' '),
        ...'hw.ncpu kern.osrelease kern.boottime net.routetable.0'.split(' ').map((name) => `sysctl-read|${name}`),
        ...'kern.sysv.semmns kern.nisdomainname'.split(' ').map((name) => `sysctl-read|${name}`),
        'ipc-posix-shm-write-create|/psm_1',
        'mach-register|org.chromium.Chromium.MachPortRendezvousServer.7',
        'file-write-data|/dev/tty',
        'file-write-data|/dev/fd/63',
        'file-write-data|/dev/ttys004|com.apple.sandbox.pty',
        'file-write-create|/private/var/tmp/sh-thd-17',
        'network-outbound|example.com:443',
        'network-outbound|/private/var/run/mDNSResponder',
      ],
      [
        ...services('coreservices.launchservicesd coreservices.appleevents pasteboard.1 windowserver.active'),
        ...'job-creation lsopen appleevent-send user-preference-write file-mount signal process-info-pidinfo'.split(
          ' ',
        ),
        'sysctl-read|kern.procargs2',
        'system-fcntl|80',
        'system-fcntl|110',
        'ipc-posix-shm-write-data|apple.cfprefs.501',
        'mach-register|com.apple.pasteboard.1',
        'file-write-data|/dev/ttys004',
        'file-read-data|/dev/ttys004',
        'file-write-create|/private/tmp/file',
        'file-write-create|/private/var/tmp/file',
        'network-outbound|/private/var/run/docker.sock',
        'network-outbound|/private/tmp/com.apple.launchd.x/Listeners',
      ],
    );
  });

  test("with the network off reaches only the run's own port and sockets", async () => {
    const { profileOf, root } = mac();
    expectOnly(
      await profileOf(),
      ['network-bind|localhost:23456', 'network-outbound|localhost:23456', `network-outbound|${root}/socket`],
      [
        'network-outbound|localhost:5432',
        'network-outbound|example.com:23456',
        'network-outbound|/private/var/run/mDNSResponder',
        'mach-lookup|com.apple.SecurityServer',
      ],
    );
  });

  test("hides the secrets in the user's Library, but not the toolchains there", async () => {
    const { profileOf, user, home, root } = mac();
    const shown = ['Caches/ms-playwright/chromium', 'Caches/go-build/00', 'Application Support/fnm/node'];
    const hidden = ['Keychains/login', 'Caches/Google/Chrome/page', 'Group Containers/1password/agent'];
    writeFiles(join(user, 'Library'), Object.fromEntries([...shown, ...hidden].map((name) => [name, ''])));
    const reads = (names: string[]) => names.map((name) => `file-read-data|${user}/Library/${name}`);
    expectOnly(
      await profileOf(),
      [...reads(shown), `file-read-data|${home}/worktrees`, `file-write-data|${root}/file`],
      [
        ...reads(hidden),
        `file-read-data|${home}/settings.json`,
        `file-read-data|${home}/worktrees/two/file`,
        `file-write-data|${user}/Library/Caches/go-build/00`,
        `file-write-unlink|${root}`,
      ],
    );
  });

  test('keeps the project and credentials closed inside a writable folder, and lets no folder carry them off', async () => {
    const { profileOf, base, user, original } = mac();
    writeFiles(user, { '.config/gh/hosts.yml': '', '.docker/run/docker.sock': '', '.ssh/agent': '', '.ssh/id': '' });
    const allowed = { readable: [], writable: [base], variables: ['SSH_AUTH_SOCK'] };
    const closed = [`file-read-data|${user}/.ssh/id`, `network-outbound|${user}/.docker/run/docker.sock`];
    const environment = { SSH_AUTH_SOCK: join(user, '.ssh/agent') };
    expectOnly(
      await profileOf({ allowed }, environment),
      [`file-write-create|${user}/.config/other`, `file-write-unlink|${user}/notes`, `file-read-data|${original}/file`],
      [
        ...closed,
        `file-write-data|${original}/file`,
        ...[original, user, `${user}/.config`, `${user}/.config/gh`].map((path) => `file-write-unlink|${path}`),
      ],
    );
    expectOnly(
      await profileOf({ allowed: { ...allowed, writable: [] } }, environment),
      [`network-outbound|${user}/.ssh/agent`],
      closed,
    );
  });

  test("guards git's hooks and settings in the user's project, also those that do not exist yet", async () => {
    const { profileOf, original } = mac();
    for (const args of [[], ['--bare', '.git/modules/lib']])
      execFileSync('git', ['init', '-q', '--template=', ...args], { cwd: original });
    const writes = (operation: string, names: string) =>
      names.split(' ').map((name) => `file-write-${operation}|${original}/${name}`);
    expectOnly(await profileOf({ root: original, original: null }), writes('create', 'file .git/index.lock'), [
      ...writes('create', '.git/config .git/hooks/pre-commit .git/commondir .git/modules/lib/hooks/pre-commit'),
      ...writes('unlink', '.git .git/modules .git/modules/lib'),
    ]);
  });

  test('keeps paths out of its text', async () => {
    const { profileOf, base } = mac();
    const root = join(base, 'a")) (allow default) ((="');
    mkdirSync(root);
    const profile = await profileOf({ root });
    expect(profile.text).not.toContain(base);
    expectOnly(profile, [`file-write-data|${root}/file`], [`file-write-data|${base}/file`]);
  });

  test.each(['(deny file-link*)', '(allow file-read* (folder "/"))', '(allow network* (remote ip "10.0.0.1:*"))'])(
    'would be refused for a word that no shipped profile has: %s',
    (rule) => expect(() => readProfile(['-p', `(version 1) ${rule}`])).toThrow('unbound variable'),
  );
});
