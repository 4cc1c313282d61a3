import { type CSSProperties, memo, type ReactNode } from 'react';
import { machineTitle, whereRunWorked } from '../../src-shared/log/machine-words';
import { addUsage, NO_USAGE, tokensOf } from '../../src-shared/log/messages';
import { knownCostOf } from '../../src-shared/log/outside-words';
import { runName } from '../../src-shared/log/run-names';
import { isActive, type Run } from '../../src-shared/log/runs';
import { useTranscript } from '../conversation/conversation-store';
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

/** A machine's name goes above its bar, because the panel has no room for another column. */
function rowHeight(usesMachines: boolean): number {
  return usesMachines ? 34 : 20;
}

export function Timeline({ runs }: { runs: readonly Run[] }): ReactNode {
  return <Chart runs={useThrottled(runs, 250)} />;
}

const Chart = memo(function Chart({ runs }: { runs: readonly Run[] }) {
  const now = useNow(runs.some(isActive));
  const usesMachines = useTranscript((transcript) => transcript.usesMachines);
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
          <>
            <ThinBars bars={bars} describe={(bar) => describe(bar, now, usesMachines)} />
            {usesMachines && (
              <p className="pb-1 text-xs wrap-anywhere text-muted tabular-nums">{countByMachine(runs)}</p>
            )}
          </>
        ) : (
          <Rows bars={bars} now={now} usesMachines={usesMachines} />
        )}
      </Fold>
      <p className="mt-1 border-t pt-2 pb-1 text-xs text-muted">
        About <span className="font-medium text-ink">{formatCount(tokensKeptOut(runs))} tokens</span> kept out of the
        main context
      </p>
    </section>
  );
});

interface View {
  now: number;
  usesMachines: boolean;
}

function Rows({ bars, ...view }: View & { bars: readonly Bar[] }): ReactNode {
  const labels = shortLabels(bars.map(({ run }) => run));
  return bars.map((bar, row) => <Row key={bar.run.id} label={labels.get(bar.run.id)} bar={bar} row={row} {...view} />);
}

function Row({
  label,
  bar,
  row,
  now,
  usesMachines,
}: View & { label: string | undefined; bar: Bar; row: number }): ReactNode {
  const { run } = bar;
  const cost = knownCostOf(run);
  const words = describe(bar, now, usesMachines);
  return (
    <div
      role="img"
      aria-label={words}
      title={words}
      onClick={() => showCard(run.id)}
      className="flex cursor-default items-center gap-2 text-xs text-muted tabular-nums hover:text-ink"
      style={{ height: rowHeight(usesMachines) }}
    >
      <span className="flex w-[30%] items-center gap-1.5 *:first:size-3" style={{ paddingLeft: (run.depth - 1) * 8 }}>
        <StateIcon state={shownState(run)} still />
        <span className="truncate">{label}</span>
      </span>
      <Track bar={bar} row={row} usesMachines={usesMachines} />
      <span className="w-8 text-right">{formatDuration(workedFor(run, now))}</span>
      <span className="w-11 text-right">{cost === null ? '–' : formatCost(cost)}</span>
    </div>
  );
}

function Track({ bar, row, usesMachines }: { bar: Bar; row: number; usesMachines: boolean }): ReactNode {
  const at = ({ left, width }: Stretch): CSSProperties => ({ left: `${left}%`, width: `${width}%` });
  return (
    <span className="relative flex h-full flex-1 items-center">
      {usesMachines && (
        <span className="absolute inset-x-0 top-0 truncate text-[11px] leading-3.5">{whereRunWorked(bar.run)}</span>
      )}
      <span className="absolute border-t border-dashed border-edge" style={at(bar.queue)} />
      {bar.links.map((link) => (
        <span
          key={link.row}
          className="absolute w-px bg-muted/70"
          style={{
            left: `${link.left}%`,
            top: (Math.min(0, link.row - row) + 0.5) * rowHeight(usesMachines),
            height: Math.abs(link.row - row) * rowHeight(usesMachines),
          }}
        />
      ))}
      {bar.work.map((stretch, index) => (
        <span
          key={index}
          title={usesMachines ? `On ${machineTitle(bar.run.spans[index]?.machine)}` : undefined}
          className={`absolute h-1.5 min-w-0.5 rounded-full ${STATE_LOOKS[bar.run.state].fill}`}
          style={at(stretch)}
        />
      ))}
    </span>
  );
}

/** Counts the runs by the machine of their latest work, as in "8 on box · 5 on this computer". */
function countByMachine(runs: readonly Run[]): string {
  const begun = runs.filter(({ spans }) => spans.length > 0);
  return [...Map.groupBy(begun, ({ machine }) => machine)]
    .map(([machine, there]) => `${there.length} on ${machineTitle(machine)}`)
    .join(' · ');
}

function describe({ run, queuedFor }: Bar, now: number, usesMachines: boolean): string {
  const where = usesMachines && run.spans.length > 0 ? ` on ${whereRunWorked(run)}` : '';
  const times = `queued for ${formatDuration(queuedFor)}, ran for ${formatDuration(workedFor(run, now))}${where}`;
  return `${runName(run)}: ${STATE_WORDS[shownState(run)].toLowerCase()}, ${times}, ${formatCost(knownCostOf(run))}`;
}
