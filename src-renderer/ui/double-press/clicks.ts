import { type Aim, aimAt, DOUBLE_MS, isSameAim, swallow } from './aim';

/** How far the pointer may slip between the two clicks of a double click, in pixels. */
const SLIP = 8;

interface Click {
  x: number;
  y: number;
  aim: Aim;
  /** The time after which a click here no longer counts as a double. It is set when the mouse button is released. */
  until: number;
}

/**
 * Lets the second click of a double click act only on what the first one did. If anything else has come under the
 * pointer, a small invisible cover takes the click. The cover also keeps the new control from lighting up as if it were
 * ready, and tells a program that drives the window to wait.
 */
export function guardDoubleClicks(): void {
  const cover = document.createElement('div');
  cover.ariaHidden = 'true';
  cover.className = 'pointer-events-auto fixed z-100';
  cover.style.width = cover.style.height = `${SLIP * 2}px`;
  let first: Click | null = null;
  /** The current press is a first click, a repeat on the same control, or a stray second click on something else. */
  let press: 'first' | 'repeat' | 'stray' = 'first';
  let frame = 0;

  function isDouble({ clientX, clientY, timeStamp }: MouseEvent): boolean {
    if (!first || timeStamp > first.until) return false;
    return Math.abs(clientX - first.x) < SLIP && Math.abs(clientY - first.y) < SLIP;
  }

  function coverIfChanged(now: Aim): void {
    if (!first || cover.isConnected || isSameAim(first.aim, now)) return;
    cover.style.left = `${first.x - SLIP}px`;
    cover.style.top = `${first.y - SLIP}px`;
    document.body.append(cover);
  }

  function watch(): void {
    if (!first || performance.now() > first.until) return cover.remove();
    const now = aimAt(document.elementFromPoint(first.x, first.y));
    // Plain content has no hover style, so it is covered only when the pointer acts on it.
    if (now.control) coverIfChanged(now);
    frame = requestAnimationFrame(watch);
  }

  function forget(): void {
    first = null;
    cover.remove();
  }

  function onDown(event: PointerEvent): void {
    if (event.button !== 0) {
      press = 'first';
      return forget();
    }
    const aim = aimAt(event.target);
    if (isDouble(event)) coverIfChanged(aim);
    if (event.target === cover || (isDouble(event) && cover.isConnected)) {
      press = 'stray';
      // The event is not cancelled, as that would suppress `mousedown`, which must be cancelled to keep the focus.
      return event.stopPropagation();
    }
    press = isDouble(event) ? 'repeat' : 'first';
    cover.remove();
    first = { x: event.clientX, y: event.clientY, aim, until: 0 };
  }

  function onUp(event: PointerEvent): void {
    if (!first) return;
    // The answer to the first click can come while the second is held down.
    if (press === 'repeat' && !isSameAim(first.aim, aimAt(event.target)) && first.aim.control) press = 'stray';
    if (press === 'stray') event.stopPropagation();
    first.until = event.timeStamp + DOUBLE_MS;
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(watch);
  }

  addEventListener('pointerdown', onDown, true);
  addEventListener('pointerup', onUp, true);
  addEventListener('pointermove', (event) => isDouble(event) && coverIfChanged(aimAt(event.target)), true);
  for (const type of ['mousedown', 'mouseup', 'click', 'dblclick'] as const) {
    // A click that a key made has a `detail` of 0.
    addEventListener(type, (event) => press === 'stray' && event.detail > 0 && swallow(event), true);
  }
  // Scrolling or typing shows that the user has finished the click.
  addEventListener('wheel', forget, { capture: true, passive: true });
  addEventListener('keydown', (event) => event.repeat || forget(), true);
}
