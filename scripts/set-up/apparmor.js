import { createHash } from 'node:crypto';
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { FORM } from '../form.js';
import { ROOT, ScriptError } from '../process.js';

const RESTRICTION = '/proc/sys/kernel/apparmor_restrict_unprivileged_userns';

/**
 * Returns a profile that lets `executable` make user namespaces, and confines nothing. Its children inherit the profile,
 * so it serves the subagents' sandbox as well as Chromium's. A profile for bwrap itself would open user namespaces to
 * every program on the machine.
 */
export function appArmorProfile(name, executable) {
  // AppArmor reads a path as a pattern, so each byte that could mean something else is written as its code.
  const pattern = Buffer.from(executable)
    .toString('latin1')
    .replaceAll(/[^\w/. -]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16).padStart(2, '0')}`);
  return `# This profile lets Muster, and the programs that it starts, make user namespaces for their sandboxes.
abi <abi/4.0>,
include <tunables/global>

profile ${name} "${pattern}" flags=(unconfined) {
  userns,

  include if exists <local/${name}>
}
`;
}

/** Returns the shell script that `muster --apparmor` prints, with which root installs the profile for this copy. */
export function appArmorScript(electron, platform = process.platform) {
  if (platform !== 'linux') throw new ScriptError('Only Linux has AppArmor.', 2);
  const executable = realpathSync(electron);
  const name = `muster-${createHash('sha256').update(executable).digest('hex').slice(0, 8)}`;
  return `# To run this: muster --apparmor | sudo sh
set -e
profile=$(cat <<'PROFILE'
${appArmorProfile(name, executable)}PROFILE
)
if ! printf '%s\\n' "$profile" | apparmor_parser --skip-kernel-load --skip-cache --quiet; then
  echo 'Nothing was changed. The profile is for AppArmor 4, and a system without that does not need it.' >&2
  exit 1
fi
printf '%s\\n' "$profile" >/etc/apparmor.d/${name}
apparmor_parser --replace /etc/apparmor.d/${name}
echo 'Installed /etc/apparmor.d/${name}. Start Muster again.'
`;
}

/** Says what to do when Chromium finds no way to sandbox itself. */
export function chromiumSandboxCure(electron, restriction = RESTRICTION) {
  if (existsSync(restriction) && readFileSync(restriction, 'utf8').trim() === '1') {
    const muster = FORM === 'checkout' ? `node "${join(ROOT, 'bin', 'muster.js')}"` : 'muster';
    return `AppArmor does not yet allow Muster its sandboxes. Run:\n\n  ${muster} --apparmor | sudo sh\n`;
  }
  const helper = join(dirname(electron), 'chrome-sandbox');
  return `This system restricts Chromium's sandbox. Run:\n\n  sudo chown root "${helper}" && sudo chmod 4755 "${helper}"\n`;
}
