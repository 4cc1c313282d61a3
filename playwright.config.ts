import { defineConfig } from '@playwright/test';

/** These are slow, kill and restart the app, or start servers and a model of their own, so `npm run test:real` runs them. */
const HEAVY =
  'e2e/{agents,double-click,integrations,jobs,models,own-set-up-*,recovery,resume,stop,storage,suspend}.spec.ts';

export default defineConfig({
  testMatch: '**/*.spec.ts',
  projects: [
    { name: 'e2e', testDir: 'e2e', testIgnore: HEAVY },
    // The first test of a file may have to install a toolchain, and to download and build a project's dependencies.
    { name: 'real', testMatch: ['real/*.spec.ts', HEAVY], timeout: 600_000 },
  ],
  // Each test runs a whole Electron app with its terminals, so two fill a small machine.
  workers: 2,
  timeout: 180_000,
  expect: { timeout: 30_000 },
  forbidOnly: Boolean(process.env.CI),
  reporter: 'list',
});
