import { parseArgs } from 'node:util';
import type { SshSettings } from '../../../src-shared/settings/machines';
import { BOOTSTRAP } from '../remote/host';

/** ssh keeps the first value that it is given for an option, so these go before the user's arguments and config. */
const FORCED = [
  'StrictHostKeyChecking=yes',
  'NoHostAuthenticationForLocalhost=no',
  'BatchMode=yes',
  'ForwardAgent=no',
  'ForwardX11=no',
  'Tunnel=no',
  'ClearAllForwardings=yes',
  'RequestTTY=no',
  'EscapeChar=none',
  'PermitLocalCommand=no',
  'ControlMaster=no',
  'ConnectTimeout=20',
  'ServerAliveInterval=15',
  'ServerAliveCountMax=3',
  'LogLevel=ERROR',
];

/** An older ssh rejects these. Setting IgnoreUnknown is no way out, since it would replace the user's own list. */
const FORCED_SINCE = [
  { major: 7, minor: 6, options: ['RemoteCommand=none'] },
  { major: 8, minor: 7, options: ['SessionType=default', 'StdinNull=no', 'ForkAfterAuthentication=no'] },
];

const TAKES_VALUE = 'BbcDEeFIiJLlmOoPpQRSWw';
/** These flags say how to reach the host and sign in. */
const PASSED = '46BbCcFIiJKklmoPpS';
/** A flag overrides an option wherever it stands, so these are left out. They forward, detach or change the streams. */
const DROPPED = 'AaDEefgLMNnqRsTtvWwXxYy';

/** Returns the arguments for an ssh that printed `version` for `-V`. Throws if the user's arguments are unusable. */
export function sshArguments({ host, args }: SshSettings, version: string): string[] {
  const [, major = 0, minor = 0] = /OpenSSH\D*(\d+)\.(\d+)/.exec(version)?.map(Number) ?? [];
  const known = FORCED_SINCE.filter((since) => (major - since.major || minor - since.minor) >= 0);
  const forced = [...FORCED, ...known.flatMap(({ options }) => options)].flatMap((option) => ['-o', option]);
  return [...forced, ...usableFlags(args), '--', host, `exec sh -c '${BOOTSTRAP}'`];
}

function usableFlags(args: string[]): string[] {
  const options = Object.fromEntries(TAKES_VALUE.split('').map((short) => [short, { type: 'string' as const, short }]));
  return parseArgs({ args, options, strict: false, tokens: true }).tokens.flatMap((token) => {
    if (token.kind === 'option' && /^-\w$/.test(token.rawName)) {
      const { name, rawName, value } = token;
      if (DROPPED.includes(name)) return [];
      if (PASSED.includes(name) && value !== undefined) return [rawName, value];
      if (PASSED.includes(name) && !TAKES_VALUE.includes(name)) return [rawName];
    }
    const word = token.kind === 'option-terminator' ? '--' : token.kind === 'option' ? token.rawName : token.value;
    throw new Error(`Muster cannot pass "${word}" to ssh. Give only options and their values, such as -p 2222.`);
  });
}
