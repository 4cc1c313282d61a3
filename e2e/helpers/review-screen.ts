import { type App, expect } from './app.ts';

/** Finds the parts of the full-size review. Call it again after a restart. */
export function review({ page }: App) {
  const screen = page.getByRole('dialog', { name: 'Review', exact: true });
  const diffs = screen.getByRole('region', { name: 'Diffs' });
  const header = screen.getByRole('group', { name: 'This change' });
  return {
    screen,
    diffs,
    header,
    title: header.getByRole('heading'),
    changedLines: diffs.locator('[data-line][data-line-type^=change]'),
    /** Finds a file's row by its path, or a change's by a pattern. */
    row: (name: string | RegExp) => screen.getByRole('treeitem', { name, exact: true }),
    viewed: (path: string) => diffs.getByRole('group', { name: `File: ${path}` }).getByLabel('Viewed'),
    /** Opens a comment box by the + of a line. Another test's window on the same display can take the hover away. */
    startComment: (text: string): Promise<void> =>
      expect(async () => {
        await diffs.locator('[data-line]', { hasText: text }).hover();
        await diffs.locator('[data-utility-button]').click({ timeout: 5000 });
      }).toPass({ timeout: 30_000 }),
    press: async (...keys: string[]): Promise<void> => {
      for (const key of keys) await page.keyboard.press(key);
    },
  };
}
