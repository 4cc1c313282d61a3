import { Ban, Check, CircleStop, type LucideIcon, Redo2, Undo2 } from 'lucide-react';
import { memo, type ReactNode, useMemo } from 'react';
import type { Problem } from '../../src-shared/problem';
import { here } from '../app/app-store';
import { act } from '../app/bridge';
import { ProblemNotice } from '../app/problem-notice';
import { CommitMark } from '../commit/commit-mark';
import { useTranscript } from '../conversation/conversation-store';
import { useLive } from '../conversation/live-store';
import { BatchBlock } from '../delegation/batch-block';
import { DeliberationBlock } from '../deliberation/deliberation-block';
import { ChecklistMark, OutsideMark } from '../outside/chat-marks';
import { PlanCard } from '../plan/plan-card';
import { ShippingMark } from '../pull-request/shipping-mark';
import { Fold } from '../ui/fold';
import { Output } from '../ui/output';
import { VirtualList } from '../ui/virtual-list';
import { describeAnswer } from './approval-words';
import { type ChatRow, chatRows, rowKey } from './chat-rows';
import { CompactionMark } from './compaction-mark';
import { ChatReply, Progress } from './reply';
import { SteerLine } from './steer-line';
import { ToolCall } from './tool-call';
import { TurnChanges } from './turn-changes';
import { changedTurns } from './turn-files';
import { UserMessage } from './user-message';

export function Chat(): ReactNode {
  const items = useTranscript((transcript) => transcript.items);
  const record = useTranscript((transcript) => transcript.record);
  const changed = useMemo(() => changedTurns({ record }), [record]);
  const replyAfter = useLive((live) => live.replyAfter);
  const rows = useMemo(() => chatRows(items, changed, replyAfter), [items, changed, replyAfter]);
  if (!items.length) return null;

  return (
    <VirtualList
      label="Chat"
      items={rows}
      keyOf={rowKey}
      rowHeight={64}
      follow={items.findLast(({ kind }) => kind === 'user')?.seq ?? 0}
      className="mx-auto max-w-3xl *:px-5"
    >
      {(row) => <Row row={row} />}
    </VirtualList>
  );
}

const Row = memo(function Row({ row }: { row: ChatRow }): ReactNode {
  switch (row.kind) {
    case 'user':
      return <UserMessage seq={row.seq} message={row} />;
    case 'compacted':
      return <CompactionMark seq={row.seq} summary={row.summary} shed={row.shed} />;
    case 'reply':
      return <ChatReply id={row.key} reply={row.reply} />;
    case 'outside':
      return <OutsideMark seq={row.seq} outside={row.outside} />;
    case 'checklist':
      return <ChecklistMark seq={row.seq} checklist={row.checklist} />;
    case 'live':
      return <ChatReply id={row.key} />;
    case 'steer':
      return <SteerLine runId={row.runId} text={row.text} />;
    case 'progress':
      return <Progress />;
    case 'tool':
      return <ToolCall seq={row.seq} tool={row} />;
    case 'aside': {
      const label = row.isReports ? 'Reports from subagents' : 'Notes to the agent';
      return (
        <Fold id={`chat-${row.seq}`} summary={label}>
          <Output label={label}>{row.text}</Output>
        </Fold>
      );
    }
    case 'batch':
      return <BatchBlock batchId={row.batchId} />;
    case 'plan':
      return <PlanCard plan={row.plan} />;
    case 'deliberation':
      return <DeliberationBlock item={row} />;
    case 'changes':
      return <TurnChanges turnId={row.turnId} replaced={row.replaced} />;
    case 'answer':
      return <Line icon={row.answer === 'no' ? Ban : Check} text={describeAnswer(row.approval, row)} />;
    case 'warning':
      return (
        <div className="py-1.5">
          <ProblemNotice tone="warn" problem={row.problem} />
        </div>
      );
    case 'failure':
      return <Failure seq={row.seq} problem={row.problem} />;
    case 'commit':
      return <CommitMark event={row.event} />;
    case 'shipping':
      return <ShippingMark event={row.event} />;
    case 'stopped':
      return <Line icon={CircleStop} text="Stopped" />;
    case 'redone':
      return <Line icon={Redo2} text="A turn's changes were redone" />;
    case 'undone':
      return <Line icon={Undo2} text="A turn's changes were undone" />;
  }
});

function Line({ icon: Icon, text }: { icon: LucideIcon; text: string }): ReactNode {
  return (
    <p className="flex h-7 items-center gap-1.5 text-muted">
      <Icon />
      <span className="truncate">{text}</span>
    </p>
  );
}

function Failure({ seq, problem }: { seq: number; problem: Problem }): ReactNode {
  const latest = useTranscript(
    ({ items, busy }) =>
      !busy && items.findLast(({ kind }) => ['user', 'reply', 'tool', 'failure'].includes(kind))?.seq === seq,
  );
  return (
    <div className="py-1.5">
      <ProblemNotice problem={problem} onRetry={latest ? () => void act('conversation.retry', here()) : undefined} />
    </div>
  );
}
