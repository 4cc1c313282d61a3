import { type App, expect } from './app.ts';

/** Opens the Agents screen, and returns its parts. */
export async function agentsScreen(app: App) {
  await app.button('Agents').click();
  const screen = app.page.getByRole('dialog', { name: 'Agents' });
  const list = screen.getByRole('navigation');
  return {
    screen,
    list,
    row: (name: string) => list.getByRole('button').filter({ has: app.page.getByText(name, { exact: true }) }),
    field: (name: string) => screen.getByRole('textbox', { name, exact: true }),

    editor: (format: 'Markdown' | 'TOML') => screen.getByRole('textbox', { name: `${format} of the agent` }),
    save: async () => {
      await app.button('Save', screen).click();
      await expect(screen.getByRole('status')).toHaveText('Saved');
    },
  };
}
