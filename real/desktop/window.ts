import { chromium } from '@playwright/test';
import { type App, expect } from '../../e2e/helpers/app.ts';
import type { start } from '../../scripts/testing/shipped.ts';

/** The switches with which an app must be started for `attach`. */
export const FOR_ATTACHING = ['--remote-debugging-port=0', '--disable-gpu'];
/** Chromium refuses to run as root with its sandbox on. */
export const AS_THIS_USER = process.getuid?.() === 0 ? ['--no-sandbox'] : [];

/**
 * Makes `app.page` the window of an app that was started as a user starts it, and quits that app on disposal.
 * Playwright's own launch needs Node's inspector, which a package has turned off, and keeps the app from the keyring.
 */
export async function attach(app: App, running: ReturnType<typeof start>): Promise<AsyncDisposable> {
  async function quit(): Promise<void> {
    running.child.kill();
    await running;
  }
  try {
    await expect.poll(() => running.printed.err).toMatch(/ws:\S+\s/);
    const browser = await chromium.connectOverCDP(/ws:\S+/.exec(running.printed.err)![0]);
    const [context] = browser.contexts();
    app.page = context.pages()[0] ?? (await context.waitForEvent('page'));
    app.page.setDefaultTimeout(30_000);
    return { [Symbol.asyncDispose]: quit };
  } catch (error) {
    // An app that shows why it cannot start waits for a click, and would not quit.
    running.child.kill('SIGKILL');
    throw error;
  }
}
