import type { MouseEvent, ReactNode } from 'react';
import { STATE_LOOKS } from './card/run-state';
import type { Bar, Stretch } from './timeline-layout';

const MOST_HEIGHT = 112;
const MOST_ROW_HEIGHT = 6;
/** The least width of a bar, as a percentage of the timeline, so that the shortest run still shows. */
const LEAST_WIDTH = 0.5;

function box({ left, width }: Stretch, row: number, height: number): string {
  return `M${left.toFixed(2)} ${row}h${width.toFixed(2)}v${height}H${left.toFixed(2)}z`;
}

/** Draws a thin bar for each run. Runs in one state share an SVG path, as a thousand elements are slow to lay out. */
export function ThinBars({ bars, describe }: { bars: readonly Bar[]; describe: (bar: Bar) => string }): ReactNode {
  const rowHeight = Math.min(MOST_ROW_HEIGHT, MOST_HEIGHT / bars.length);
  // Gaps of less than a pixel would show as stripes.
  const thickness = rowHeight < 4 ? 1 : 0.75;
  const rows = bars.map((bar, row) => ({ ...bar, row }));
  const queues = rows.map(({ queue, row }) => box(queue, row, 1));
  const links = rows.flatMap(({ links: all, row }) =>
    all.map((link) => `M${link.left} ${link.row + 0.5}V${row + 0.5}`),
  );
  const work = (bar: (typeof rows)[number]): string[] =>
    bar.work.map(({ left, width }) => box({ left, width: Math.max(LEAST_WIDTH, width) }, bar.row, thickness));

  function explain({ currentTarget, clientY }: MouseEvent<HTMLElement>): void {
    const bar = bars[Math.floor((clientY - currentTarget.getBoundingClientRect().top) / rowHeight)];
    currentTarget.title = bar ? describe(bar) : '';
  }

  return (
    <div role="img" aria-label={`A bar for each of ${bars.length} subagents`} className="my-1" onMouseMove={explain}>
      <svg viewBox={`0 0 100 ${bars.length}`} preserveAspectRatio="none" width="100%" height={rowHeight * bars.length}>
        <path d={queues.join('')} className="fill-hover" />
        <path d={links.join('')} vectorEffect="non-scaling-stroke" className="stroke-muted/70" />
        {[...Map.groupBy(rows, ({ run }) => run.state)].map(([state, inState]) => (
          <path key={state} d={inState.flatMap(work).join('')} className={`fill-current ${STATE_LOOKS[state].text}`} />
        ))}
      </svg>
    </div>
  );
}
