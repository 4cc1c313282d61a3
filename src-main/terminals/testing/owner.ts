import { createTerminals } from '../terminals';

// A stand-in for the app, for tests to kill: it runs one command that never ends.
const { home, spec, command, platform } = JSON.parse(process.argv[2]!);
const terminal = createTerminals({ home, platform, secretVariables: () => [] }).open(spec);
await terminal.run(`${command}\nsleep 600`, { signal: new AbortController().signal, timeoutSeconds: 600 });
