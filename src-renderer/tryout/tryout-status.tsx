import {
  CircleAlert,
  Clock,
  Globe,
  type LucideIcon,
  RefreshCw,
  ShieldAlert,
  ShieldCheck,
  TriangleAlert,
} from 'lucide-react';
import { Popover } from 'radix-ui';
import type { ReactNode } from 'react';
import { runName } from '../../src-shared/log/run-names';
import { listSome } from '../../src-shared/text';
import { SHARING_RULE, type WaitingEdits } from '../../src-shared/tryouts';
import { act } from '../app/bridge';
import { useTranscript } from '../conversation/conversation-store';
import { Button } from '../ui/button';
import { CopyButton } from '../ui/copy-button';
import { refreshTerminals } from './dock-store';
import type { TryoutProps } from './tryout-actions';

const LEFT_OUT = 'Build output and ignored files do not join.';
const LINK = 'flex h-6 shrink-0 items-center gap-1.5 rounded-md px-2 hover:bg-hover hover:text-ink';

/** Says what confines a tryout, where the user's edits go, and whatever needs their attention. */
export function TryoutStatus({ conversationId, tryout }: TryoutProps): ReactNode {
  const { id: tryoutId, runIds, addresses, waiting, problem, isOutdated } = tryout;
  const rule = `${runIds.length > 1 ? SHARING_RULE : 'What you edit here joins the change, and lands with it.'} ${LEFT_OUT}`;
  return (
    <div className="flex max-h-1/2 shrink-0 flex-col text-xs">
      <div role="status" className="overflow-y-auto">
        {problem && (
          <Line icon={CircleAlert} style="bg-bad-wash text-bad">
            {tryout.dir ? `Your edits are still in the tryout's folder, but could not join: ${problem}` : problem}
          </Line>
        )}
        {waiting.map((edits) => (
          <WaitingLine key={edits.runId} conversationId={conversationId} tryout={tryout} edits={edits} />
        ))}
        {isOutdated && (
          <Line icon={RefreshCw} style="text-muted">
            The work has changed since you opened it. Choose Update to try it as it is now.
          </Line>
        )}
      </div>
      <div className="flex h-7 shrink-0 items-center gap-1 border-t px-2 text-muted">
        <Confinement tryout={tryout} rule={rule} />
        <span title={rule} className="min-w-0 flex-1 truncate">
          {rule}
        </span>
        <div className="flex max-w-1/2 shrink-0 overflow-x-auto">
          {addresses.map((url) => (
            <button
              key={url}
              type="button"
              title={`Open ${url} in the browser`}
              className={`${LINK} text-accent`}
              onClick={() => void act('tryout.browse', { conversationId, tryoutId, url })}
            >
              <Globe />
              {new URL(url).host}
            </button>
          ))}
        </div>
      </div>
    </div>
  );
}

interface LineProps {
  icon: LucideIcon;
  style: string;
  children: ReactNode;
  actions?: ReactNode;
}

function Line({ icon: Icon, style, children, actions }: LineProps): ReactNode {
  return (
    <div className={`flex min-h-7 items-center gap-1.5 border-t py-1 pr-2 pl-4 ${style}`}>
      <Icon />
      <span className="min-w-0 flex-1 wrap-anywhere">{children}</span>
      {actions}
    </div>
  );
}

function WaitingLine({ conversationId, tryout, edits }: TryoutProps & { edits: WaitingEdits }): ReactNode {
  const { runId, paths, cause } = edits;
  const run = useTranscript(({ runs }) => runs.get(runId));
  const name = run ? `“${runName(run, 50)}”` : 'the change';
  const settle = (how: 'keep' | 'drop'): Promise<void> =>
    act('tryout.settle', { conversationId, tryoutId: tryout.id, runId, how }).then(() =>
      refreshTerminals(conversationId),
    );
  const drop = <Button onClick={() => settle('drop')}>Drop my edits</Button>;
  if (cause === 'busy') {
    return (
      <Line icon={Clock} style="text-muted" actions={drop}>
        Your edits to {listSome(paths, 4)} join {name} when its work is over and saved.
      </Line>
    );
  }
  return (
    <Line
      icon={TriangleAlert}
      style="bg-warn-wash text-warn"
      actions={
        <>
          <Button onClick={() => settle('keep')}>Keep my lines</Button>
          {drop}
        </>
      }
    >
      Your edits have not joined {name}, because the same lines of {listSome(paths, 4)} have changed since.
    </Line>
  );
}

function Confinement({ tryout, rule }: Pick<TryoutProps, 'tryout'> & { rule: string }): ReactNode {
  const { isConfined, confinement, dir } = tryout;
  return (
    <Popover.Root>
      <Popover.Trigger className={`${LINK} font-medium ${isConfined ? '' : 'text-warn'}`}>
        {isConfined ? <ShieldCheck /> : <ShieldAlert />}
        {isConfined ? 'Sandboxed' : 'Not confined'}
      </Popover.Trigger>
      <Popover.Portal>
        <Popover.Content
          aria-label="About this tryout"
          side="top"
          align="start"
          sideOffset={4}
          className="floating flex w-md flex-col gap-2 p-3 text-xs"
        >
          {[...confinement, rule].map((line) => (
            <p key={line}>{line}</p>
          ))}
          {dir && (
            <div className="flex items-center gap-2 border-t pt-2">
              <code className="min-w-0 flex-1 font-mono wrap-anywhere text-muted">{dir}</code>
              <CopyButton text={dir} label="Copy path" />
            </div>
          )}
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}
