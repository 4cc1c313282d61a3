import { Folder, GitBranch, PanelRight } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ConversationEntry } from '../../src-shared/conversations';
import { knownCostOf } from '../../src-shared/log/outside-words';
import { isActive } from '../../src-shared/log/runs';
import { useRequest } from '../app/use-request';
import { BranchMenu } from '../branches/branch-menu';
import { togglePanel, usePanel } from '../panel/panel-store';
import { ReviewButton } from '../review/screen/review-button';
import { useSettings } from '../settings/settings-store';
import { TerminalButton } from '../tryout/terminal-button';
import { IconButton } from '../ui/button';
import { COST_PENDING, folderName, formatCost, formatCount } from '../ui/format';
import { useTranscript } from './conversation-store';
import { ShippingButtons } from './shipping-buttons';

export function Header({ entry, branch }: { entry: ConversationEntry; branch: string | null }): ReactNode {
  const panelOpen = usePanel((state) => state.open);
  return (
    <header className="flex h-12 shrink-0 items-center gap-3 border-b pr-2 pl-4 @max-lg:gap-2">
      <h1 title={entry.project} className="flex min-w-0 items-center gap-1.5 font-medium">
        <Folder className="text-muted" />
        <span className="truncate">{entry.scratch ? 'Scratch folder' : folderName(entry.project)}</span>
      </h1>
      {entry.branch && <BranchMenu entry={entry} branch={entry.branch} />}
      {branch && !entry.branch && (
        <span title={`On the branch ${branch}`} className="flex min-w-0 items-center gap-1 text-muted">
          <GitBranch />
          <span className="truncate">{branch}</span>
        </span>
      )}
      <div className="ml-auto flex shrink-0 items-center gap-3 text-xs text-muted tabular-nums">
        <Spend />
        <ContextMeter entry={entry} />
      </div>
      <div className="flex shrink-0 items-center gap-1.5">
        <ReviewButton />
        <ShippingButtons />
        <span className="flex">
          <TerminalButton conversationId={entry.id} />
          <IconButton icon={PanelRight} label="Side panel" aria-pressed={panelOpen} onClick={togglePanel} />
        </span>
      </div>
    </header>
  );
}

function Spend(): ReactNode {
  const { inputTokens, outputTokens, cachedTokens, costUsd } = useTranscript(({ usage }) => usage);
  const isPending = useTranscript(
    ({ isOutside, runs }) => isOutside || runs.values().some((run) => run.outside && isActive(run)),
  );
  const hasUntold = useTranscript(({ runs }) => runs.values().some((run) => run.usage.costUsd !== knownCostOf(run)));
  if (inputTokens + outputTokens === 0) return null;
  const saved = cachedTokens ? `. ${formatCount(cachedTokens)} of those read came from the provider's cache` : '';
  return (
    <span
      title={`${formatCount(inputTokens)} tokens read and ${formatCount(outputTokens)} written, by all agents${saved}`}
      className="@max-lg:hidden"
    >
      <span className="@max-4xl:hidden">
        {formatCount(inputTokens + outputTokens)} tokens{cachedTokens ? `, ${formatCount(cachedTokens)} cached` : ''}{' '}
        ·{' '}
      </span>
      {isPending ? (costUsd ? `${formatCost(costUsd)} so far` : COST_PENDING) : formatCost(hasUntold ? null : costUsd)}
    </span>
  );
}

function ContextMeter({ entry }: { entry: ConversationEntry }): ReactNode {
  const context = useTranscript((transcript) => transcript.context);
  const usual = useSettings(({ file }) => file?.settings.model);
  const next = useRequest('chat.model', { conversationId: entry.id }, [entry.model ?? usual, context?.model]).value;
  // The meter measures against the context window of the model that will answer next.
  const isOther = next !== undefined && next.ref !== context?.model;
  const windowSize = isOther ? next.contextWindow : context?.window;
  const compactAt = useSettings(({ file }) => file?.settings.context.compactAtTokens) ?? Infinity;
  // An outside agent keeps a context of its own, so no other model's count says anything about it, or the reverse.
  if (!context || !windowSize || (isOther && (next.outside ?? context.isOutside))) return null;
  const size = context.isOutside ? windowSize : Math.min(windowSize, compactAt);
  const most = `${formatCount(size)} tokens${size < windowSize ? ', at which it is compacted' : ''}`;
  const percent = Math.min(100, Math.ceil((context.tokens / size) * 100));
  const advice =
    percent > 85 ? 'Older messages will soon be summed up to make room' : '/compact sums up older messages now';
  return (
    <span
      role="meter"
      aria-label="Context used"
      aria-valuenow={percent}
      title={`The main agent holds ${formatCount(context.tokens)} of ${most}. ${context.isOutside ? 'It makes room by itself' : advice}`}
      className="flex items-center gap-1.5"
    >
      <svg aria-hidden viewBox="0 0 16 16" className="size-3.5 -rotate-90 fill-none stroke-[2.5]">
        <circle cx="8" cy="8" r="6.5" className="stroke-edge" />
        <circle
          cx="8"
          cy="8"
          r="6.5"
          pathLength="100"
          strokeDasharray={`${percent} 100`}
          className={percent > 85 ? 'stroke-warn' : 'stroke-accent'}
        />
      </svg>
      <span>
        {percent}%<span className="@max-2xl:hidden"> context</span>
      </span>
    </span>
  );
}
