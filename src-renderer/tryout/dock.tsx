import { ChevronDown, Folder, Play, Square, SquarePen } from 'lucide-react';
import { Tabs } from 'radix-ui';
import { lazy, type ReactNode, Suspense, useEffect } from 'react';
import { type ConversationEntry, dirOf } from '../../src-shared/conversations';
import { runNameAmong } from '../../src-shared/log/run-names';
import { FOLDER_TERMINAL, type TryoutView } from '../../src-shared/tryouts';
import { act } from '../app/bridge';
import { describeShortcut } from '../app/shortcuts';
import { usePushes } from '../app/use-pushes';
import { useTranscript } from '../conversation/conversation-store';
import { Button, IconButton } from '../ui/button';
import { folderName } from '../ui/format';
import { DockHandle } from './dock-handle';
import {
  DOCK_ID,
  hideDock,
  refreshTerminals,
  showTerminal,
  startShell,
  useDock,
  useIsDockOpen,
  useTerminals,
} from './dock-store';
import { TryoutActions } from './tryout-actions';
import { TryoutStatus } from './tryout-status';

const LiveTerminal = lazy(async () => ({ default: (await import('./live-terminal')).LiveTerminal }));
const LOOK_MS = 1000;
const TAB =
  'flex h-7 max-w-56 min-w-20 items-center gap-1.5 rounded-md px-2 text-xs font-medium text-muted hover:text-ink data-[state=active]:shrink-0 data-[state=active]:bg-hover data-[state=active]:text-ink';

/** The conversation's terminals, along the bottom of the window. While hidden, it still follows edits in the editor. */
export function Dock({ entry }: { entry: ConversationEntry }): ReactNode {
  const isOpen = useIsDockOpen(entry.id);
  const hasTryouts = useTerminals().tryouts.length > 0;
  const pushes = usePushes('conversations');
  const version = isOpen || hasTryouts ? pushes : -1;
  useEffect(() => void refreshTerminals(entry.id), [entry.id, version]);
  useEffect(() => (hasTryouts ? keepLooking(entry.id) : undefined), [entry.id, hasTryouts]);
  return isOpen && <OpenDock entry={entry} />;
}

/** Looks for saved edits and for servers until the returned function is called. A large project is read less often. */
function keepLooking(conversationId: string): () => void {
  let timer: ReturnType<typeof setTimeout> | undefined;
  let isWanted = true;
  const look = async (): Promise<void> => {
    const began = performance.now();
    await refreshTerminals(conversationId, true);
    const pause = Math.min(10 * LOOK_MS, Math.max(LOOK_MS, 5 * (performance.now() - began)));
    if (isWanted) timer = setTimeout(() => void look(), pause);
  };
  void look();
  return () => {
    isWanted = false;
    clearTimeout(timer);
  };
}

function OpenDock({ entry }: { entry: ConversationEntry }): ReactNode {
  const conversationId = entry.id;
  const height = useDock((dock) => dock.height);
  const chosen = useDock(({ docks }) => docks[conversationId]?.terminalId);
  const { tryouts, runningIn } = useTerminals();
  const tryout = tryouts.find(({ id }) => id === chosen);
  const terminalId = tryout?.id ?? FOLDER_TERMINAL;
  const isRunning = tryout?.isRunning ?? runningIn !== null;
  const request = { conversationId, terminalId };

  return (
    <section
      id={DOCK_ID}
      aria-label="Terminals"
      style={{ height: `${height}%` }}
      className="@container relative shrink-0 border-t bg-canvas"
    >
      <DockHandle />
      <Tabs.Root
        value={terminalId}
        activationMode="manual"
        onValueChange={(id) => showTerminal(conversationId, id)}
        className="flex h-full flex-col"
      >
        <div className="flex h-10 shrink-0 items-center gap-1 border-b px-2">
          <Tabs.List aria-label="Terminals" className="mr-auto flex min-w-0 gap-0.5 overflow-x-auto pr-2">
            <Tabs.Trigger value={FOLDER_TERMINAL} title={dirOf(entry)} className={`${TAB} max-w-36! shrink-0`}>
              <Folder />
              <span className="truncate">
                {entry.branch?.name ?? (entry.scratch ? 'Scratch folder' : folderName(entry.project))}
              </span>
            </Tabs.Trigger>
            {tryouts.map((each) => (
              <TryoutTab key={each.id} tryout={each} />
            ))}
          </Tabs.List>
          {tryout && <TryoutActions conversationId={conversationId} tryout={tryout} />}
          <Button variant="quiet" icon={SquarePen} onClick={() => act('terminal.openEditor', request)}>
            Open in editor
          </Button>
          {isRunning ? (
            <IconButton
              icon={Square}
              label="Stop shell"
              className="[&>.lucide-square]:size-2.5 [&>.lucide-square]:fill-current"
              onClick={() => act('terminal.stop', request)}
            />
          ) : (
            <Button
              icon={Play}
              onClick={() =>
                startShell(conversationId, terminalId).then(() => showTerminal(conversationId, terminalId))
              }
            >
              Start shell
            </Button>
          )}
          <IconButton
            icon={ChevronDown}
            label="Hide terminal"
            title={`Hide terminal (${describeShortcut('terminal')})`}
            onClick={() => hideDock(conversationId)}
          />
        </div>
        <Tabs.Content key={terminalId} value={terminalId} tabIndex={-1} className="flex min-h-0 flex-1 flex-col">
          <div className="min-h-0 flex-1 bg-sunken py-2 pr-1 pl-4">
            <Suspense>
              <LiveTerminal conversationId={conversationId} terminalId={terminalId} />
            </Suspense>
          </div>
          {tryout ? (
            <TryoutStatus conversationId={conversationId} tryout={tryout} />
          ) : (
            <p className="flex h-7 shrink-0 items-center border-t px-4 text-xs text-muted">
              <span className="truncate">
                {runningIn === null || runningIn === dirOf(entry)
                  ? `Your own shell, not confined, in ${dirOf(entry)}`
                  : `This shell was started in ${runningIn}. Stop it and start it again, for one in the conversation's folder.`}
              </span>
            </p>
          )}
        </Tabs.Content>
      </Tabs.Root>
    </section>
  );
}

function TryoutTab({ tryout: { id, runIds, isRunning } }: { tryout: TryoutView }): ReactNode {
  const names = useTranscript(({ runs }) =>
    runIds
      .flatMap((runId) => runs.get(runId) ?? [])
      .map((run) => runNameAmong(run, runs.values()))
      .join('\n'),
  );
  return (
    <Tabs.Trigger value={id} title={names} className={TAB}>
      <Play
        role="img"
        aria-label={isRunning ? 'Running' : 'Stopped'}
        className={isRunning ? 'fill-current text-accent' : ''}
      />
      <span className="truncate">Tryout: {runIds.length > 1 ? `${runIds.length} changes` : names}</span>
    </Tabs.Trigger>
  );
}
