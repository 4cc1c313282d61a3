import { expect, test } from 'vitest';
import { isPlainlyOffline } from './offline-commands';

test.each(['ls -la', 'cd src && grep -rn price . 2>&1 | head', 'git status --short; cat a\n'])(
  '%j needs no network',
  (command) => {
    expect(isPlainlyOffline(command)).toBe(true);
  },
);

test.each([
  'npm test',
  'ls; curl localhost',
  'cat a | sh',
  'ls & node server.js',
  'echo $(curl localhost)',
  'echo `curl localhost`',
  'cat </dev/tcp/localhost/80',
  'ls() { curl localhost; }',
  'lsof -i',
  'git fetch',
  'PATH=. ls',
])('%j may need one', (command) => {
  expect(isPlainlyOffline(command)).toBe(false);
});
