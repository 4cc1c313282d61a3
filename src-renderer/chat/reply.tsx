import { LoaderCircle } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Reply } from '../../src-shared/log/messages';
import { useTranscript } from '../conversation/conversation-store';
import { useLive } from '../conversation/live-store';
import { liveKey } from '../conversation/live-text';
import { RetryLine } from '../delegation/card/retry-line';
import { Markdown } from '../markdown/markdown';
import { CopyButton } from '../ui/copy-button';
import { Fold } from '../ui/fold';
import { Output } from '../ui/output';

/** Shows a logged reply, or without `reply` the one that is arriving. One component is both, so its elements last. */
export function ChatReply({ id, reply }: { id: string; reply?: Reply }): ReactNode {
  const streaming = !reply;
  const text = useLive(({ texts }) => reply?.text ?? texts.get(liveKey(null, 'text')) ?? '');
  const thinking = useLive(({ texts }) => reply?.thinking ?? texts.get(liveKey(null, 'thinking')) ?? '');
  const label = streaming && !text ? <span className="motion-safe:animate-pulse">Reasoning…</span> : 'Reasoning';
  return (
    <div className="group">
      {thinking.trim() && (
        <Fold id={id} summary={label}>
          <Output label="Reasoning" prose follow={streaming}>
            {thinking}
          </Output>
        </Fold>
      )}
      {text.trim() && (
        <div className="py-2 text-base">
          <Markdown text={text} streaming={streaming} />
        </div>
      )}
      {text.trim() && reply?.toolCalls.length === 0 && (
        <div className="-mt-1.5 -ml-1.5 flex opacity-0 transition-opacity group-hover:opacity-100 focus-within:opacity-100">
          <CopyButton text={text} label="Copy the reply" />
        </div>
      )}
      {reply?.stop === 'length' && (
        <p className="pb-2 text-xs text-warn">The reply reached the model's length limit. Ask it to go on.</p>
      )}
    </div>
  );
}

/** Shows that the main agent is at work, when no reply, approval or subagent on screen shows that already. */
export function Progress(): ReactNode {
  const retry = useTranscript((transcript) => transcript.retry);
  const waiting = useTranscript(({ busy, approvals, active }) => busy && !approvals.length && !active);
  const compacting = useTranscript((transcript) => transcript.compacting);
  const replying = useLive((live) => live.replyAfter !== null);
  if (replying) return null;
  if (retry) return <RetryLine retry={retry} />;
  if (!waiting) return null;
  return (
    <p role="status" className="flex h-7 items-center gap-1.5 text-muted">
      <LoaderCircle className="motion-safe:animate-spin" />
      {compacting ? 'Summing up…' : 'Working…'}
    </p>
  );
}
