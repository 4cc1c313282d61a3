import type { ReactNode } from 'react';
import { useDock } from './dock-store';

const HEIGHTS = { least: 25, most: 75 };
const STEPS: Record<string, number> = { ArrowUp: 5, ArrowDown: -5 };

function resize(percent: number): void {
  useDock.setState({ height: Math.min(HEIGHTS.most, Math.max(HEIGHTS.least, percent)) });
}

/** The dock's upper edge, which is dragged or moved with the arrow keys. */
export function DockHandle(): ReactNode {
  const height = useDock((dock) => dock.height);
  return (
    <div
      role="separator"
      tabIndex={0}
      aria-label="Terminal height"
      aria-orientation="horizontal"
      aria-valuemin={HEIGHTS.least}
      aria-valuemax={HEIGHTS.most}
      aria-valuenow={Math.round(height)}
      className="absolute inset-x-0 -top-0.5 z-10 h-1.25 cursor-row-resize touch-none select-none hover:bg-accent/40"
      onKeyDown={({ key }) => resize(height + (STEPS[key] ?? 0))}
      onPointerDown={({ currentTarget, pointerId }) => currentTarget.setPointerCapture(pointerId)}
      onPointerMove={({ currentTarget, pointerId, clientY }) => {
        if (currentTarget.hasPointerCapture(pointerId)) resize(100 - (100 * clientY) / innerHeight);
      }}
    />
  );
}
