import type { App } from './app.ts';

/** Chooses a new branch in a new chat. It is made when the first message is sent, and is named after that by default. */
export async function chooseBranch(app: App, name = ''): Promise<void> {
  await app.page.getByRole('radio', { name: 'A new branch' }).check();
  await app.page.getByRole('textbox', { name: 'Branch name' }).fill(name);
}

export async function fromBranchMenu(app: App, name: string, item: string): Promise<void> {
  await app.button(`Branch ${name}`).click();
  await app.page.getByRole('menuitem', { name: item }).click();
}
