import { FileDiff } from 'lucide-react';
import { type ReactNode, useMemo } from 'react';
import type { Run } from '../../src-shared/log/runs';
import { listSome, oneLine, plural } from '../../src-shared/text';
import { here } from '../app/app-store';
import { act } from '../app/bridge';
import { useTranscript } from '../conversation/conversation-store';
import { shortLabels } from '../delegation/short-labels';
import { usePanel } from '../panel/panel-store';
import { Button } from '../ui/button';
import { EmptyState } from '../ui/empty-state';
import { Notice } from '../ui/notice';
import { VirtualList } from '../ui/virtual-list';
import { ChangeCard } from './change-card';
import { describeHeld, heldByVerify, readyToLand, runsWithChanges } from './landing-view';
import { findOverlaps } from './overlaps';
import { openReview } from './screen/review-store';

const MOST_OVERLAPS = 3;

const idOf = (run: Run): string => run.id;

export function ChangesTab(): ReactNode {
  const all = useTranscript(({ runs }) => runs);
  const unlanded = useTranscript((transcript) => transcript.unlanded);
  const sought = usePanel((state) => state.sought);
  const runs = useMemo(() => runsWithChanges([...all.values()]), [all]);
  const ready = readyToLand(runs, all).map(idOf);
  const held = heldByVerify(runs);
  const runIds = [...ready, ...held.map(idOf)];

  return (
    <>
      <Overlaps runs={all} />
      {held.length > 1 && (
        <div className="flex items-center justify-between gap-2 border-b py-1.5 pr-2 pl-3 text-xs text-muted">
          {describeHeld(held)}
          <LandTogetherButton runs={held} />
        </div>
      )}
      {runs.length ? (
        <>
          <VirtualList
            label="Changes by subagent"
            items={runs}
            keyOf={idOf}
            rowHeight={220}
            seek={runs.findIndex(({ id }) => id === sought)}
            className="*:px-3 *:py-1"
          >
            {(run) => <ChangeCard run={run} />}
          </VirtualList>
          <div className="flex h-11 shrink-0 items-center gap-1.5 border-t pr-2 pl-3">
            <span className="mr-auto text-xs text-muted">
              {unlanded ? `${plural(unlanded, 'change')} to review` : 'Nothing waits for review'}
              {unlanded > ready.length &&
                (held.length ? `, ${held.length} held by verify` : `, ${ready.length || 'none'} ready to land`)}
            </span>
            <Button onClick={() => openReview({ kind: 'conversation' })}>Review all</Button>
            <Button
              variant="primary"
              disabled={!ready.length && held.length < 2}
              data-acts-on={runIds.join()}
              onClick={() => act('landing.land', { ...here(), runIds })}
            >
              Land all
            </Button>
          </div>
        </>
      ) : (
        <EmptyState icon={FileDiff} title="No changes to review">
          When a subagent changes files, its diff shows here, for you to land, discard or undo.
        </EmptyState>
      )}
    </>
  );
}

function Overlaps({ runs }: { runs: ReadonlyMap<string, Run> }): ReactNode {
  const overlaps = useMemo(() => findOverlaps(runs), [runs]);
  if (!overlaps.length) return null;
  return (
    <div className="px-3 pt-3">
      <Notice tone="warn">
        Several subagents touch the same file, so their work may conflict.
        {overlaps.slice(0, MOST_OVERLAPS).map(({ path, runs }) => (
          <span key={path} className="mt-0.5 line-clamp-2 text-xs">
            <code>{path}</code>:{' '}
            {listSome(
              [...shortLabels(runs).values()].map((label) => oneLine(label, 32)),
              3,
            )}
          </span>
        ))}
        {overlaps.length > MOST_OVERLAPS && (
          <span className="text-xs">And {overlaps.length - MOST_OVERLAPS} more.</span>
        )}
      </Notice>
    </div>
  );
}

function LandTogetherButton({ runs }: { runs: readonly Run[] }): ReactNode {
  return (
    <Button
      title="Verifies them as one change, and lands them all if that passes"
      disabled={runs.some(({ activity }) => activity !== null)}
      onClick={() => act('landing.land', { ...here(), runIds: runs.map(({ id }) => id), together: true })}
    >
      Land together
    </Button>
  );
}
