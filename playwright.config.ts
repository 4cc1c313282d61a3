import { defineConfig } from '@playwright/test';

export default defineConfig({
  testMatch: '**/*.spec.ts',
  projects: [
    { name: 'e2e', testDir: 'e2e/specs' },
    // The first test of a file may have to install a toolchain, and to download and build a project's dependencies.
    { name: 'real', testMatch: ['real/*.spec.ts', 'e2e/heavy/*.spec.ts'], timeout: 600_000 },
    // `scripts/test.js` starts these where only loopback can be reached.
    { name: 'agents', testDir: 'real/agents', fullyParallel: true, expect: { timeout: 60_000 } },
  ],
  // Each test runs a whole Electron app with its terminals, so two fill a small machine.
  workers: 2,
  timeout: 180_000,
  expect: { timeout: 30_000 },
  forbidOnly: Boolean(process.env.CI),
  reporter: 'list',
});
