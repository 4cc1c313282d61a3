import { expect, test } from 'vitest';
import { windowsShellFor } from './shell';

test.each([
  'npm run build; if ($?) { npm test }',
  '.\\gradlew.bat test',
  '.venv\\Scripts\\python -m pytest',
  "$env:CI='1'; npm test",
  'pytest --basetemp "$env:TEMP/tests"',
  '& "C:/Program Files/tool.exe" test',
  './build.ps1 -Test',
  'Invoke-Pester',
  'npm ci && Copy-Item .env.example .env',
  'copy .env.example .env',
  'rm -Recurse dist; npm test',
  'npm test; exit $LASTEXITCODE',
  'cmd /c build.bat',
])('a project whose command is %s keeps PowerShell', (command) => {
  expect(windowsShellFor('auto', [null, command])).toBe('powershell');
  expect(windowsShellFor('bash', [null, command])).toBe('bash');
});

test.each([
  'npm run build && npm test',
  'CI=1 ./gradlew.bat test 2>&1 | tee "$TEMP/log"',
  'py -m venv .venv && .venv/Scripts/python -m pip install -e ".[tests]"',
  "go test -run 'Test\\w+' ./...",
  'if [ -f Makefile ]; then make; fi',
  'pwsh -File build.ps1',
  'find . -name \\*.go -exec gofmt -l {} \\;',
])('a project whose command is %s takes the best shell', (command) => {
  expect(windowsShellFor('auto', [command, null])).toBe('auto');
});
