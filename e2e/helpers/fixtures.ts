import { join } from 'node:path';
import { test as base, expect, type TestInfo } from '@playwright/test';
import { startModelServer } from '../model-server/server.ts';
import { App, type LaunchOptions } from './app.ts';
import { gitBytes } from './play.ts';
import { type ProjectOptions, SharedApp } from './shared-app.ts';

export { expect };

// The app runs the login shell to learn the user's environment, and must not run the real user's profile.
process.env.SHELL = join(import.meta.dirname, 'login-shell.sh');

interface Fixtures {
  /**
   * Opens a new project, with its own settings and model server, in an app that the file's tests share. This is the
   * usual way to start a test. The test fails if anything in the project's `.git` has changed by its end.
   */
  open: (options?: ProjectOptions) => Promise<App>;
  /** Launches an app for one test alone. Use it to restart the app, set its environment or write in its home. */
  launch: (options?: LaunchOptions) => Promise<App>;
  /** Makes a home, a project and a model server, and opens no window. */
  prepare: (options?: LaunchOptions) => Promise<App>;
}

const serverFor = ({ script = () => 'Hello.', server }: LaunchOptions) => startModelServer(script, server);

async function keepScreenshotOfFailure({ page }: App, info: TestInfo): Promise<void> {
  if (info.status === info.expectedStatus || !page || page.isClosed()) return;
  // A page that hangs gives no screenshot, and the test's own error is the one to report.
  await page.screenshot({ path: info.outputPath('failure.png'), timeout: 5000 }).catch(() => {});
}

/** A test that expects the model server to refuse a request must empty `server.rejected` before it ends. */
function expectNoErrors(app: App): void {
  expect(app.pageErrors.splice(0), 'errors in the page').toEqual([]);
  expect(app.server.rejected, 'requests that the model server refused').toEqual([]);
}

/* oxlint-disable no-empty-pattern -- Playwright reads a fixture's dependencies from the pattern of its first parameter */
export const test = base.extend<Fixtures, { shared: SharedApp }>({
  shared: [
    async ({}, provide) => {
      const shared = new SharedApp();
      await provide(shared);
      await shared.dispose();
    },
    { scope: 'worker' },
  ],

  open: async ({ shared }, provide, info) => {
    let opened: { app: App; git: Record<string, string> } | undefined;
    await provide(async (options = {}) => {
      const app = await shared.open(info.file, await serverFor(options), options);
      opened = { app, git: gitBytes(app) };
      return app;
    });
    if (!opened) return;
    await keepScreenshotOfFailure(opened.app, info);
    // After a failure Playwright ends the worker, and the app with it.
    if (info.status === 'passed') await shared.reset();
    expectNoErrors(opened.app);
    expect(gitBytes(opened.app), "the project's .git").toEqual(opened.git);
  },

  prepare: async ({}, provide, info) => {
    const apps: App[] = [];
    await provide(async (options = {}) => {
      const app = new App(await serverFor(options), options);
      apps.push(app);
      return app;
    });
    for (const app of apps) {
      await keepScreenshotOfFailure(app, info);
      await app.dispose();
    }
    apps.forEach(expectNoErrors);
  },

  launch: ({ prepare }, provide) =>
    provide(async (options) => {
      const app = await prepare(options);
      await app.start();
      return app;
    }),
});
