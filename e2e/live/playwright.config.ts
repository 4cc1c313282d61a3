import { defineConfig } from '@playwright/test';

export default defineConfig({
  testMatch: '*.live.ts',
  outputDir: '../../test-results/live',
  workers: 1,
  // Each turn has a limit of its own.
  timeout: 0,
  reporter: 'list',
});
