import type { App } from './app.ts';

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
    press: async (...keys: string[]): Promise<void> => {
      for (const key of keys) await page.keyboard.press(key);
    },
  };
}
