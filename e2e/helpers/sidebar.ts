import { type App, expect } from './app.ts';

export const sidebar = (app: App) => app.page.getByRole('navigation', { name: 'Conversations' });

/** Locates a conversation's row by the start of its title. */
export const row = (app: App, title: string) => sidebar(app).getByRole('button', { name: new RegExp(`^${title}`) });

export async function newChat(app: App): Promise<void> {
  await app.page.keyboard.press('ControlOrMeta+n');
  await expect(row(app, 'Untitled')).toHaveAttribute('aria-current', 'page');
}

export async function fromRowMenu(app: App, title: string, item: string): Promise<void> {
  await row(app, title).click({ button: 'right' });
  await app.page.getByRole('menuitem', { name: item }).click();
}
