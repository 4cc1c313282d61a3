import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { Page } from '@playwright/test';
import type { RunOptions } from 'axe-core';
import { type App, expect } from './app.ts';

const AXE = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');
/** A theme changes only colours, so the dark theme needs only the rules about colour. */
const RULES: Record<'light' | 'dark', RunOptions> = {
  light: {},
  dark: { runOnly: ['color-contrast', 'link-in-text-block'] },
};

/** Returns what axe finds in the page, or under a selector. Axe is loaded once, since that costs more than a run. */
export async function violationsIn(page: Page, within: string | null, rules: RunOptions = {}) {
  if (await page.evaluate(() => !('axe' in globalThis))) await page.evaluate(`${AXE};null`);
  return page.evaluate(
    async ({ selector, options }) => {
      const { axe } = globalThis as unknown as { axe: typeof import('axe-core') };
      const found = await axe.run(selector ?? document, { ...options, resultTypes: ['violations'], selectors: false });
      return found.violations.flatMap(({ id, impact, nodes }) => nodes.map(({ html }) => ({ id, impact, html })));
    },
    { selector: within, options: rules },
  );
}

/** Runs axe in both themes, and fails on any serious or critical violation. */
export async function expectAccessible({ page }: App): Promise<void> {
  for (const colorScheme of ['light', 'dark'] as const) {
    await page.emulateMedia({ colorScheme, reducedMotion: 'reduce' });
    const violations = await violationsIn(page, null, RULES[colorScheme]);
    const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
    expect(serious, `violations in the ${colorScheme} theme`).toEqual([]);
  }
  await page.emulateMedia({ colorScheme: null });
}
