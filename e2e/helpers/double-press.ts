import { setTimeout as delay } from 'node:timers/promises';
import type { Locator } from '@playwright/test';
import { type App, expect } from './app.ts';

const KEYS = {
  Enter: { key: 'Enter', text: '\r', windowsVirtualKeyCode: 13 },
  Space: { key: ' ', text: ' ', windowsVirtualKeyCode: 32 },
};

/** Records the label of each button that gets a click. The returned function gives the labels and clears them. */
async function watchButtons({ page }: App): Promise<() => Promise<string[]>> {
  const taken = await page.evaluateHandle(() => {
    const names: string[] = [];
    document.addEventListener(
      'click',
      ({ target }) => {
        const button = (target as Element).closest('button');
        if (button) names.push(button.ariaLabel ?? button.textContent);
      },
      true,
    );
    return names;
  });
  return () => taken.evaluate((names) => names.splice(0));
}

/**
 * Returns functions that click twice on one spot, or press a key twice, and that resolve with the labels of the buttons
 * that got a click. The events carry their own times, `gap` ms apart, so a slow machine cannot make them two single
 * clicks. The second is sent once `changed` has resolved and `gap` has really passed. `second` is its click count.
 */
export async function doubler(app: App) {
  const input = await app.page.context().newCDPSession(app.page);
  const taken = await watchButtons(app);
  const twice = async (target: Locator, changed: () => Promise<unknown>, { gap = 100, second = 1 } = {}) => {
    await expect(target).toBeEnabled();
    await target.hover();
    const box = (await target.boundingBox())!;
    const spot = { x: box.x + box.width / 2, y: box.y + box.height / 2, button: 'left' as const };
    const start = Date.now();
    const click = async (after: number, clickCount: number) => {
      for (const type of ['mousePressed', 'mouseReleased'] as const)
        await input.send('Input.dispatchMouseEvent', { ...spot, type, clickCount, timestamp: (start + after) / 1000 });
    };
    await taken();
    await click(0, 1);
    await Promise.all([changed(), delay(gap)]);
    await click(gap, second);
    return taken();
  };
  const pressTwice = async (code: keyof typeof KEYS, changed: () => Promise<unknown>) => {
    const start = Date.now();
    const press = async (after: number) => {
      for (const type of ['keyDown', 'keyUp'] as const)
        await input.send('Input.dispatchKeyEvent', { ...KEYS[code], code, type, timestamp: (start + after) / 1000 });
    };
    await taken();
    await press(0);
    await Promise.all([changed(), delay(100)]);
    await press(100);
    return taken();
  };
  return { twice, pressTwice };
}

export const shows = (locator: Locator) => () => expect(locator).toBeVisible();
export const goes = (locator: Locator) => () => expect(locator).toBeHidden();

/** Clicks a button twice, the second time after `changed`, and requires that only the first click reaches a button. */
export async function doubleClick(app: App, button: Locator, changed: () => Promise<unknown>): Promise<void> {
  const { twice } = await doubler(app);
  expect(await twice(button, changed)).toHaveLength(1);
}
