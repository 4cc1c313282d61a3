import { expect, test } from 'vitest';
import { kindOf } from './command-kind';

test.each([
  'ls -la && git status | head -5',
  'sleep 30; curl -s localhost:3000 >/dev/null 2>&1',
  'until [ -e go ]; do sleep 0.1; done',
  'for f in *.ts; do wc -l "$f"; done # make',
  "cat > build.sh <<'END'\nmake -j8\nEND\nchmod +x build.sh",
  'grep -rn "npm test; make" .',
  "sh -c 'echo ok'",
  'timeout 5 curl localhost',
  'node --version',
  'Get-ChildItem | Select-Object Name',
])('%s is light', (command) => {
  expect(kindOf(command)).toBeNull();
});

test.each([
  ['cd app && CI=1 npm test 2>&1 | tail -20', 'npm test'],
  ['go test ./pkg/one', 'go test'],
  ['npm run build -- --watch', 'npm run build'],
  ['./our-own-tool 12', './our-own-tool'],
  ['echo "$(make)"', 'make'],
  ["bash -c 'cargo build'", 'cargo build'],
  ['cat <<END\nhello\nEND\nmake', 'make'],
  ['ls | xargs tsc', 'tsc'],
  ['find . -exec cc {} +', 'find . -exec'],
  ['git commit -m "Run the hooks"', 'git commit -m'],
])('%s may be heavy, and is of the kind %s', (command, kind) => {
  expect(kindOf(command)).toBe(kind);
});

test.each([
  ['npm run build; if ($?) { npm test }', 'npm run build; npm test'],
  ["$env:CI = '1'; .\\gradlew.bat test", './gradlew.bat test'],
  ['$out = cargo build; if ($LASTEXITCODE -ne 0) { exit 1 }', 'cargo build'],
  ['gci "C:\\src\\" | Where-Object { $_.Length -gt 9 } | Select-Object Name', null],
  ["Set-Content a.txt @'\nmake\n'@", null],
])('in PowerShell, %s is of the kind %s', (command, kind) => {
  expect(kindOf(command, 'powershell')).toBe(kind);
});
