export interface Bounds {
  x: number;
  y: number;
  width: number;
  height: number;
}

export const LEAST_SIZE = { width: 900, height: 600 };
const USUAL_SIZE = { width: 1360, height: 860 };

function overlap(a: Bounds, b: Bounds): number {
  const across = Math.min(a.x + a.width, b.x + b.width) - Math.max(a.x, b.x);
  const down = Math.min(a.y + a.height, b.y + b.height) - Math.max(a.y, b.y);
  return Math.max(0, across) * Math.max(0, down);
}

/** Puts the window wholly on the screen that held most of it. If that screen is gone, centres it on the main one. */
export function fitBounds(saved: Bounds | null, main: Bounds, screens: readonly Bounds[]): Bounds {
  const held = saved ? screens.filter((area) => overlap(saved, area) > 0) : [];
  const [area = main] = saved ? held.toSorted((a, b) => overlap(saved, b) - overlap(saved, a)) : [];
  const width = Math.max(LEAST_SIZE.width, Math.min((saved ?? USUAL_SIZE).width, area.width));
  const height = Math.max(LEAST_SIZE.height, Math.min((saved ?? USUAL_SIZE).height, area.height));
  const place = (wanted: number | undefined, start: number, spare: number): number =>
    Math.max(start, held.length && wanted !== undefined ? Math.min(wanted, start + spare) : start + (spare >> 1));
  return {
    x: place(saved?.x, area.x, area.width - width),
    y: place(saved?.y, area.y, area.height - height),
    width,
    height,
  };
}
