import { Network, Trophy } from 'lucide-react';
import { type ReactNode, useMemo } from 'react';
import { isActive, type Run } from '../../src-shared/log/runs';
import { here } from '../app/app-store';
import { act } from '../app/bridge';
import { useTranscript } from '../conversation/conversation-store';
import { dismissCards, usePanel } from '../panel/panel-store';
import { CompareButton } from '../review/compare';
import { useSettings } from '../settings/settings-store';
import { Button } from '../ui/button';
import { EmptyState } from '../ui/empty-state';
import { useKeptScroll } from '../ui/reading/use-kept-place';
import { ResumeJudgingButton } from './card/run-buttons';
import { RunCard } from './card/run-card';
import { describeCounts } from './card/run-facts';
import { FanOut } from './fan-out';
import { GroupBox, type GroupProps } from './group-box';
import { QueueNote } from './queue-note';
import { byRank, groupSiblings, inTreeOrder, type Tree, treeOf } from './run-tree';
import { Timeline } from './timeline';

export function SubagentsTab(): ReactNode {
  const all = useTranscript(({ runs }) => runs);
  const recalled = usePanel((state) => state.recalled);
  const enabled = useSettings(({ file }) => file?.settings.delegation.enabled);
  const tree = useMemo(
    () => treeOf([...all.values()].filter((run) => !run.cleared || recalled.has(run.id))),
    [all, recalled],
  );
  const runs = useMemo(() => inTreeOrder(tree), [tree]);

  const scroller = useKeptScroll('Subagents');

  if (!runs.length) {
    return (
      <EmptyState icon={Network} title={all.size ? 'All cleared' : 'No subagents yet'}>
        {all.size > 0 && 'Their work is still under Changes, and all that they did is in the Log.'}
        {!all.size && enabled && 'Ask for several things at once, or say “use subagents”, and watch them work here.'}
        {!all.size && !enabled && 'Delegation is off. Turn it on in Settings, under Advanced.'}
      </EmptyState>
    );
  }

  return (
    <>
      <div ref={scroller} className="flex min-h-0 flex-1 scroll-py-3 flex-col gap-2 overflow-y-auto p-3 *:shrink-0">
        <Timeline runs={runs} />
        <Branch tree={tree} parentId={null} />
      </div>
      <QueueNote runs={runs} />
      <div className="flex h-11 shrink-0 items-center justify-between gap-2 border-t pr-2 pl-3">
        <span className="truncate text-xs text-muted tabular-nums">{describeCounts(runs)}</span>
        <Button variant="quiet" disabled={runs.every(isActive)} onClick={() => clearFinished(runs)}>
          Clear finished
        </Button>
      </div>
    </>
  );
}

async function clearFinished(runs: readonly Run[]): Promise<void> {
  const { ok } = await act('conversation.clearFinished', here());
  if (ok) dismissCards(runs.filter((run) => !isActive(run)).map(({ id }) => id));
}

function Branch({ tree, parentId }: { tree: Tree; parentId: string | null }): ReactNode {
  const withChildren = (run: Run): ReactNode => (
    <div key={run.id} className="flex flex-col gap-2">
      <RunCard run={run} />
      {tree.has(run.id) && (
        <div role="group" aria-label="Its subagents" className="ml-3 flex flex-col gap-2 border-l border-edge pl-3">
          <Branch tree={tree} parentId={run.id} />
        </div>
      )}
    </div>
  );

  return groupSiblings(tree.get(parentId) ?? []).map((sibling) => {
    if (sibling.kind === 'run') return withChildren(sibling.run);
    const Group = sibling.kind === 'fan-out' ? FanOut : Attempts;
    return <Group key={sibling.id} id={sibling.id} label={sibling.label} runs={sibling.runs} card={withChildren} />;
  });
}

function Attempts({ card, ...group }: GroupProps): ReactNode {
  const [first] = group.runs;
  return (
    <GroupBox
      {...group}
      icon={Trophy}
      kind={`Best of ${group.runs.length}`}
      action={first && <CompareButton run={first} />}
    >
      <ResumeJudgingButton attempts={group.runs} />
      {byRank(group.runs).map(card)}
    </GroupBox>
  );
}
