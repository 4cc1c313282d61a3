import type { AppState } from '../../src-shared/ipc.ts';
import type { ModelServer } from '../model-server/server.ts';
import { App, expect, type LaunchOptions } from './app.ts';

/** The options that can differ between the tests that share one running app. */
export type ProjectOptions = Pick<LaunchOptions, 'script' | 'server' | 'settings' | 'files'>;

/**
 * One running app for all the tests of a file, because a launch costs more than most tests do. Each test gets a new
 * project, settings file, model server and conversation. Files do not share an app, so a file that runs alone behaves
 * as it does in the suite.
 */
export class SharedApp {
  #running?: { file: string; app: App; size: [width: number, height: number] };

  async open(file: string, server: ModelServer, options: ProjectOptions): Promise<App> {
    if (this.#running?.file !== file) return this.#launch(file, server, options);
    const { app } = this.#running;
    await app.server.close();
    app.replaceProject(server, options);
    const earlier = (await stateOf(app)).conversations;
    await app.stubFolderDialog(app.project);
    await app.page.keyboard.press('ControlOrMeta+o');
    await expect.poll(() => projectOnScreen(app), { intervals: [20] }).toBe(app.project);
    const { openId } = await stateOf(app);
    for (const { id } of earlier) if (id !== openId) await command(app, 'archive.delete', { conversationId: id });
    return app;
  }

  /** Stops any work that a test left running, and puts the window back as it is after a launch. */
  async reset(): Promise<void> {
    const { app, size } = this.#running!;
    const { page } = app;
    for (const { id } of (await stateOf(app)).conversations) {
      await command(app, 'conversation.stop', { conversationId: id });
    }
    while (await page.locator('[role=dialog], [role=menu]').count()) await page.keyboard.press('Escape');
    const toasts = page.locator('[aria-live=polite] [role=alert] button[aria-label=Dismiss]');
    while (await toasts.count()) await toasts.first().dispatchEvent('click');
    if (await page.locator('[role=tabpanel]').count()) await page.keyboard.press('ControlOrMeta+j');
    if (page.viewportSize()) await app.resize(...size);
    const search = page.locator('input[aria-label="Search conversations"]');
    if (await search.inputValue()) await search.clear();
  }

  async dispose(): Promise<void> {
    await this.#running?.app.dispose();
  }

  async #launch(file: string, server: ModelServer, options: ProjectOptions): Promise<App> {
    await this.dispose();
    const app = new App(server, options);
    this.#running = { file, app, size: [0, 0] };
    await app.start();
    this.#running.size = await app.page.evaluate((): [number, number] => [innerWidth, innerHeight]);
    // Without a GPU, a spinner takes processor time for as long as it turns.
    await app.page.emulateMedia({ reducedMotion: 'reduce' });
    return app;
  }
}

async function command<Value>(app: App, name: string, request: object): Promise<Value> {
  const result = await app.command<Value>(name, request);
  if (!result.ok) throw new Error(`${name} failed: ${result.problem.message}`);
  return result.value;
}

const stateOf = (app: App) => command<AppState>(app, 'app.state', {});

async function projectOnScreen(app: App): Promise<string | undefined> {
  const { conversations, openId } = await stateOf(app);
  return conversations.find(({ id }) => id === openId)?.project;
}
