import type { TerminalSpec } from '../../terminal';

const OUTSIDE = {
  main: 'Run the command with outsideSandbox, which asks the user.',
  subagent: 'If the task needs it, say so in your report: it has to be run outside the sandbox.',
};

/** What a command prints when Seatbelt has refused it something other than a file, each with the reason and the cure. */
const REFUSALS: { sign: RegExp; cause: string; mayLeave?: true }[] = [
  {
    sign: /sandbox_apply|sandbox initialization failed|Failed to initialize sandbox/i,
    cause:
      "macOS lets no sandbox start inside this one, so turn the tool's own off: `--disable-sandbox` for SwiftPM, `-disable-sandbox` for swiftc, `--no-sandbox` for Chromium, `--spawn_strategy=local` for Bazel, and `-IDEPackageSupportDisableManifestSandbox=YES ENABLE_USER_SCRIPT_SANDBOXING=NO` for xcodebuild.",
  },
  {
    sign: /_bazel_\w+.*(not permitted|not writable|must be readable and writable)|Output base directory .* (could not be created|must be)/i,
    cause: 'Bazel cannot write to its usual folder. Start it as `bazel --output_user_root="$TMPDIR/bazel"`.',
  },
  {
    sign: /DerivedData.*(permi|not writable)|permi.*DerivedData/i,
    cause: 'Xcode cannot write to its usual folder. Give xcodebuild `-derivedDataPath "$TMPDIR/derived"`.',
  },
  {
    sign: /(homebrew|Cellar)\S* is not writable|directories are not writable by your user/i,
    cause: "Homebrew installs outside the project, which the sandbox refuses. Do not change its folders' owner.",
    mayLeave: true,
  },
  {
    sign: /CoreSimulatorService|LSOpenURLsWith|kLS\w+Err|Unable to find application named|\(-(600|1743|10810|10827)\)|bootstrap_(check_in|look_up).*\(1100\)|Bootstrap failed: \d|Could not write domain|SecKeychain\w+:|shmget.*not permitted|Failed system call was shmget/,
    cause:
      'The sandbox refuses the services of macOS that act outside it: opening apps and windows, Apple events, launchd, simulators, the keychain, preferences and System V memory. A headless Chromium is allowed.',
    mayLeave: true,
  },
  {
    sign: /\b(ps|top|sudo): Operation not permitted|spawn(Sync)? (\/bin\/)?ps EPERM/i,
    cause: 'macOS starts no setuid program in a sandbox, and `ps` is one. Use `pgrep -l`, or `jobs -l`.',
  },
  {
    sign: /kill.*(Operation not permitted|EPERM)/i,
    cause: 'A shell can signal only what it has started itself. End a background job with the tool that started it.',
  },
];

/** Seatbelt refuses a connection with the same error as a file. */
export const REFUSED_CONNECTION =
  /\b(connect|listen|bind|dial|SocketException)\b.*(EPERM|operation not permitted)|nodename nor servname/i;

export const OFFLINE_ON_MACOS =
  "The sandbox's network is off, so only packages that the user had already downloaded are there. Try the tool's offline flag. macOS cannot tell your servers from the user's, so you can reach only 127.0.0.1:$PORT, where that is set, and sockets in $TMPDIR. Java needs -Djava.net.preferIPv4Stack=true for that. The user can turn the network on in Settings → Advanced.";

/** Returns the causes that only the sandbox of macOS has. */
export function seatbeltCauses({ original }: TerminalSpec, output: string): string[] {
  const outside = original === null ? OUTSIDE.main : OUTSIDE.subagent;
  return REFUSALS.filter(({ sign }) => sign.test(output)).map(({ cause, mayLeave }) =>
    mayLeave ? `${cause} ${outside}` : cause,
  );
}

/** Returns the output without the lines that have such a cause, since their error also reads like a refused write. */
export function withoutExplained(output: string): string {
  const signs = [REFUSED_CONNECTION, ...REFUSALS.map(({ sign }) => sign)];
  return output
    .split('\n')
    .filter((line) => !signs.some((sign) => sign.test(line)))
    .join('\n');
}
