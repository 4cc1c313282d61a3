import { ArrowLeft, Columns2, Keyboard, PanelLeft, Rows2 } from 'lucide-react';
import { type ReactNode, useRef, useState } from 'react';
import { runName } from '../../../src-shared/log/run-names';
import { oneLine } from '../../../src-shared/text';
import { useTranscript } from '../../conversation/conversation-store';
import { ShippingButtons } from '../../conversation/shipping-buttons';
import { TryButton } from '../../tryout/try-button';
import { Button, IconButton } from '../../ui/button';
import { CommentsToolbar } from '../comments/comments-dialog';
import { hasChanges } from '../landing-view';
import { useTurns } from './changes/use-changes';
import { useKeys } from './keys';
import { KeysDialog } from './keys-dialog';
import { toggleLayout, useLayout } from './layout-store';
import { closeReview, openReview } from './review-store';
import type { Scope, ShownChange } from './shown';

interface Props {
  scope: Scope;
  changes: readonly ShownChange[];
  current: ShownChange | undefined;
}

export function Toolbar({ scope, changes, current }: Props): ReactNode {
  const { isSplit, showsList } = useLayout();
  const [showsKeys, setShowsKeys] = useState(false);
  const isAsking = useTranscript(({ approvals }) => approvals.length > 0);
  useKeys({
    split: () => toggleLayout('isSplit'),
    list: () => toggleLayout('showsList'),
    details: () => toggleLayout('showsDetails'),
    help: () => setShowsKeys(true),
  });
  const waiting = changes.flatMap(({ kind, run }) => (kind === 'pending' && run) || []);
  const choice = 'h-6! aria-pressed:bg-raised aria-pressed:text-ink aria-pressed:shadow-xs';
  return (
    <div className="flex h-12 shrink-0 items-center gap-1.5 border-b px-2">
      <IconButton icon={ArrowLeft} label="Close the review" title="Close the review (Esc)" onClick={closeReview} />
      <h1 className="mr-1.5 font-semibold">Review</h1>
      <ScopePicker scope={scope} current={current} />
      <IconButton
        icon={PanelLeft}
        label="List of changes"
        aria-pressed={showsList}
        onClick={() => toggleLayout('showsList')}
      />
      <div role="group" aria-label="Layout" className="flex shrink-0 rounded-lg bg-hover p-0.5">
        <IconButton
          icon={Rows2}
          label="Unified"
          aria-pressed={!isSplit}
          className={choice}
          onClick={() => useLayout.setState({ isSplit: false })}
        />
        <IconButton
          icon={Columns2}
          label="Side by side"
          aria-pressed={isSplit}
          className={choice}
          onClick={() => useLayout.setState({ isSplit: true })}
        />
      </div>
      <IconButton
        icon={Keyboard}
        label="Keys"
        title="Keys (?)"
        className="mr-auto"
        onClick={() => setShowsKeys(true)}
      />
      {isAsking && (
        <Button variant="primary" title="An agent waits for your approval in the chat" onClick={closeReview}>
          Approval needed
        </Button>
      )}
      {waiting.length > 1 && <TryButton runs={waiting} />}
      <CommentsToolbar changes={changes} />
      <ShippingButtons />
      {showsKeys && <KeysDialog onClose={() => setShowsKeys(false)} />}
    </div>
  );
}

function ScopePicker({ scope, current }: Omit<Props, 'changes'>): ReactNode {
  const turns = useTurns();
  const runs = useTranscript((transcript) => transcript.runs);
  const record = useTranscript((transcript) => transcript.record);
  const select = useRef<HTMLSelectElement>(null);
  useKeys({ scope: () => select.current?.focus() });

  const changed = new Set([...record, ...runs.values().filter(hasChanges)].map(({ turnId }) => turnId));
  if (scope.kind === 'turn') changed.add(scope.turnId);
  const run = scope.kind === 'run' ? runs.get(scope.runId) : current?.run;
  const ofTurns = [...new Set([...turns.keys(), ...changed])].filter((turnId) => changed.has(turnId));
  const option = (value: Scope, label: string): ReactNode => (
    <option key={JSON.stringify(value)} value={JSON.stringify(value)}>
      {oneLine(label, 70)}
    </option>
  );
  return (
    <select
      ref={select}
      aria-label="What to review"
      value={JSON.stringify(scope, ['kind', 'turnId', 'runId'])}
      onChange={({ target }) => openReview(JSON.parse(target.value) as Scope, { changeId: current?.id })}
      className="field h-7 w-56 min-w-24 truncate text-xs"
    >
      {option({ kind: 'conversation' }, 'Whole conversation')}
      {ofTurns.map((turnId) => option({ kind: 'turn', turnId }, `Turn: ${turns.get(turnId) ?? 'replaced'}`))}
      {run && option({ kind: 'run', runId: run.id }, `Run: ${runName(run)}`)}
    </select>
  );
}
