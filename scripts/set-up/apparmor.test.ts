import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratch } from '../testing/scratch';
import { appArmorProfile, appArmorScript, chromiumSandboxCure } from './apparmor.js';

test('a profile names one program, whatever its path holds', () => {
  expect(appArmorProfile('muster', '/home/é/my *{a,b}"\n@/app')).toContain(
    String.raw`profile muster "/home/\xc3\xa9/my \x2a\x7ba\x2cb\x7d\x22\x0a\x40/app" flags=(unconfined) {`,
  );
});

test('two copies of Muster get a profile each, and other systems get none', () => {
  const root = scratch({ 'a/app': '', 'b/app': '' });
  const fileOf = (path: string) => /\/etc\/apparmor\.d\/\S+/.exec(appArmorScript(join(root, path), 'linux'))?.[0];
  expect(fileOf('a/app')).not.toBe(fileOf('b/app'));
  expect(() => appArmorScript(join(root, 'a/app'), 'darwin')).toThrow('Only Linux');
});

test('the cure is the profile only where AppArmor restricts user namespaces', () => {
  const root = scratch({ on: '1\n', off: '0\n' });
  const cure = (setting: string) => chromiumSandboxCure('electron', join(root, setting));
  expect(cure('on')).toContain('--apparmor | sudo sh');
  for (const setting of ['off', 'absent']) expect(cure(setting)).toContain('chmod 4755');
});
