import { expect, test } from 'vitest';
import { containerUser } from './container-user';

const ids = { uid: 1000, gid: 100 };
const docker = (option: string, OperatingSystem = 'Debian') =>
  JSON.stringify({ OperatingSystem, SecurityOptions: [`name=${option}`] });

test.each([
  ['Docker', docker('seccomp'), ids, '--user 1000:100'],
  ['Docker that remaps users', docker('userns'), ids, '--user 1000:100 --userns host'],
  ['rootless Docker', docker('rootless'), ids, '--user 0:0'],
  ['Docker Desktop on Linux', docker('seccomp', 'Docker Desktop'), ids, '--user 0:0'],
  ['Docker on macOS or Windows', docker('seccomp'), null, '--user 0:0'],
  ['Podman', '', ids, '--user 0:0'],
  ['Podman under the name docker', '{"host":{"security":{"rootless":true}}}', ids, '--user 0:0'],
])("in %s, the image's user gives way to the owner of the files", (_, info, own, args) => {
  expect(containerUser({ info, imageUser: 'node', ids: own }, []).args.join(' ')).toBe(args);
});

test("nothing is added where the image runs as root, or the project's arguments choose the user", () => {
  expect(containerUser({ info: '', imageUser: '', ids }, []).args).toEqual([]);
  expect(containerUser({ info: '', imageUser: 'node', ids }, ['--userns=keep-id']).args).toEqual([]);
});
