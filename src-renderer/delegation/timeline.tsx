import { type CSSProperties, memo, type ReactNode } from 'react';
import { addUsage, NO_USAGE, tokensOf } from '../../src-shared/log/messages';
import { knownCostOf } from '../../src-shared/log/outside-words';
import { runName } from '../../src-shared/log/run-names';
import { isActive, type Run } from '../../src-shared/log/runs';
import { showCard } from '../panel/panel-store';
import { Fold } from '../ui/fold';
import { COST_PENDING, formatCost, formatCount, formatDuration } from '../ui/format';
import { useNow } from '../ui/use-now';
import { useThrottled } from '../ui/use-throttled';
import { shownState, STATE_WORDS, tokensKeptOut, workedFor } from './card/run-facts';
import { STATE_LOOKS, StateIcon } from './card/run-state';
import { shortLabels } from './short-labels';
import { ThinBars } from './thin-bars';
import { type Bar, layOutTimeline, type Stretch } from './timeline-layout';

/** Past this many runs, the bars are drawn thin and without labels. */
const MOST_LABELLED = 12;
const ROW_HEIGHT = 20;

export function Timeline({ runs }: { runs: readonly Run[] }): ReactNode {
  return <Chart runs={useThrottled(runs, 250)} />;
}

const Chart = memo(function Chart({ runs }: { runs: readonly Run[] }) {
  const now = useNow(runs.some(isActive));
  const { bars, elapsed } = layOutTimeline(runs, now);
  const usage = runs.map((run) => ({ ...run.usage, costUsd: knownCostOf(run) })).reduce(addUsage, NO_USAGE);
  const isPending = runs.some((run) => run.outside && isActive(run));
  const summary = (
    <>
      <span className="font-medium text-ink">Timeline</span>
      <span className="ml-auto text-xs tabular-nums">
        {formatDuration(elapsed)}
        {tokensOf(usage) > 0 && ` · ${isPending ? COST_PENDING : formatCost(usage.costUsd)}`}
      </span>
    </>
  );

  return (
    <section aria-label="Timeline" className="rounded-xl border bg-raised px-3 py-1.5">
      <Fold id="timeline" summary={summary} startsOpen>
        {bars.length > MOST_LABELLED ? (
          <ThinBars bars={bars} describe={(bar) => describe(bar, now)} />
        ) : (
          <Rows bars={bars} now={now} />
        )}
      </Fold>
      <p className="mt-1 border-t pt-2 pb-1 text-xs text-muted">
        About <span className="font-medium text-ink">{formatCount(tokensKeptOut(runs))} tokens</span> kept out of the
        main context
      </p>
    </section>
  );
});

function Rows({ bars, now }: { bars: readonly Bar[]; now: number }): ReactNode {
  const labels = shortLabels(bars.map(({ run }) => run));
  return bars.map((bar, row) => <Row key={bar.run.id} label={labels.get(bar.run.id)} bar={bar} row={row} now={now} />);
}

function Row({ label, bar, row, now }: { label: string | undefined; bar: Bar; row: number; now: number }): ReactNode {
  const { run } = bar;
  const cost = knownCostOf(run);
  return (
    <div
      role="img"
      aria-label={describe(bar, now)}
      title={describe(bar, now)}
      onClick={() => showCard(run.id)}
      className="flex cursor-default items-center gap-2 text-xs text-muted tabular-nums hover:text-ink"
      style={{ height: ROW_HEIGHT }}
    >
      <span className="flex w-[30%] items-center gap-1.5 *:first:size-3" style={{ paddingLeft: (run.depth - 1) * 8 }}>
        <StateIcon state={shownState(run)} still />
        <span className="truncate">{label}</span>
      </span>
      <Track bar={bar} row={row} />
      <span className="w-8 text-right">{formatDuration(workedFor(run, now))}</span>
      <span className="w-11 text-right">{cost === null ? '–' : formatCost(cost)}</span>
    </div>
  );
}

function Track({ bar, row }: { bar: Bar; row: number }): ReactNode {
  const at = ({ left, width }: Stretch): CSSProperties => ({ left: `${left}%`, width: `${width}%` });
  return (
    <span className="relative flex h-full flex-1 items-center">
      <span className="absolute border-t border-dashed border-edge" style={at(bar.queue)} />
      {bar.links.map((link) => (
        <span
          key={link.row}
          className="absolute w-px bg-muted/70"
          style={{
            left: `${link.left}%`,
            top: (Math.min(0, link.row - row) + 0.5) * ROW_HEIGHT,
            height: Math.abs(link.row - row) * ROW_HEIGHT,
          }}
        />
      ))}
      {bar.work.map((stretch, index) => (
        <span
          key={index}
          className={`absolute h-1.5 min-w-0.5 rounded-full ${STATE_LOOKS[bar.run.state].fill}`}
          style={at(stretch)}
        />
      ))}
    </span>
  );
}

function describe({ run, queuedFor }: Bar, now: number): string {
  const times = `queued for ${formatDuration(queuedFor)}, ran for ${formatDuration(workedFor(run, now))}`;
  return `${runName(run)}: ${STATE_WORDS[shownState(run)].toLowerCase()}, ${times}, ${formatCost(knownCostOf(run))}`;
}
