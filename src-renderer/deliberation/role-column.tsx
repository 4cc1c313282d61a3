import { memo, type ReactNode, type RefObject, useEffect, useState } from 'react';
import { PHASES } from '../../src-shared/log/phases';
import { isActive, type Run } from '../../src-shared/log/runs';
import { AgentDot } from '../agents/agent-dot';
import { useLiveText, useWatch } from '../conversation/live-store';
import { RetryLine } from '../delegation/card/retry-line';
import { StateIcon, StateWord } from '../delegation/card/run-state';
import { useStatusLine } from '../delegation/card/use-status-line';
import { Markdown } from '../markdown/markdown';
import { Doer } from '../outside/card-facts';
import { modelName } from '../ui/format';
import { useFollowEnd } from '../ui/use-follow-end';

export const RoleColumn = memo(function RoleColumn(props: { run: Run; large: boolean; paused: boolean }) {
  const { run, large, paused } = props;
  const name = run.role?.name ?? run.agent.name;
  const running = run.state === 'running';
  const { scroller, content } = useFollowEnd(running);
  const onScreen = useOnScreen(scroller);
  const live = running && onScreen && !paused;
  const status = useStatusLine(run);
  const arriving = useArriving(run);
  const text = isActive(run) ? live && !run.retry && !run.outputSchema && arriving : textOf(run);
  // A fixed height while text arrives keeps the chat from moving under the reader.
  const height = large ? 'max-h-[60vh] min-h-16' : isActive(run) ? 'h-[min(15rem,26vh)]' : 'max-h-60';

  return (
    <div role="group" aria-label={name} className="flex min-w-0 flex-col rounded-lg border">
      <div className="border-b px-2.5 py-1.5 text-xs">
        <p className="flex items-center gap-1.5">
          <AgentDot color={run.agent.color} />
          <span className="flex-1 truncate text-sm font-medium">{name}</span>
          <StateIcon state={run.state} />
        </p>
        <p className="flex justify-between gap-2">
          <span title={run.model} className="truncate text-muted">
            {run.outside ? <Doer run={run} /> : modelName(run.model)}
          </span>
          <StateWord state={run.state} />
        </p>
      </div>
      <div
        ref={scroller}
        role="group"
        aria-label={`Text of ${name}`}
        tabIndex={0}
        className={`overflow-y-auto rounded-b-lg ${height}`}
      >
        <div ref={content} className="flex flex-col gap-2 px-2.5 py-2 wrap-anywhere">
          {live && <Watch runId={run.id} />}
          {run.state === 'queued' && <p className="text-muted">{status}</p>}
          {live && run.retry && <RetryLine retry={run.retry} />}
          {live && !run.retry && !text && <p className="text-muted">{status}</p>}
          {run.reason && <p className={run.state === 'failed' ? 'text-bad' : 'text-muted'}>{run.reason}</p>}
          {text && <Markdown text={text} streaming={running} />}
        </div>
      </div>
    </div>
  );
});

function Watch({ runId }: { runId: string }): ReactNode {
  useWatch(runId);
  return null;
}

/** Returns the text that is arriving. An answer stays until the run has ended, so that its reader keeps their place. */
function useArriving({ id, hasAnswered }: Run): string {
  const text = useLiveText(id, 'text');
  const [last, setLast] = useState(text);
  if (text && text !== last) setLast(text);
  return text || (hasAnswered ? last : '');
}

function textOf({ role, state, summary }: Run): string {
  if (role?.phase !== PHASES.choice || state !== 'completed') return summary;
  // A run with an output schema completes only with a summary that satisfies it.
  const { agents } = JSON.parse(summary) as { agents: string[] };
  return `Chose ${agents.join(', ')}.`;
}

/** The chat keeps rows mounted well beyond the visible area, and those rows need no live text. */
function useOnScreen(element: RefObject<Element | null>): boolean {
  const [onScreen, setOnScreen] = useState(false);
  useEffect(() => {
    const observer = new IntersectionObserver((entries) => setOnScreen(entries.at(-1)?.isIntersecting ?? false));
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, [element]);
  return onScreen;
}
