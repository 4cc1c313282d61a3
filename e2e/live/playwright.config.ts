import { defineConfig } from '@playwright/test';

export default defineConfig({
  testMatch: '*.live.ts',
  outputDir: '../../test-results/live',
  workers: 1,
  // Each turn has a time limit of its own, so the tests need none.
  timeout: 0,
  reporter: 'list',
});
