import { ArrowUp, Paperclip, Square } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { type ConversationEntry, isBusy } from '../../src-shared/conversations';
import type { Problem } from '../../src-shared/problem';
import { useApp } from '../app/app-store';
import { act, call } from '../app/bridge';
import { ProblemNotice } from '../app/problem-notice';
import { usePushes } from '../app/use-pushes';
import { useRequest } from '../app/use-request';
import { startChosenBranch } from '../branches/choice-store';
import { useTranscript } from '../conversation/conversation-store';
import { useSettings } from '../settings/settings-store';
import { Button, IconButton } from '../ui/button';
import { handleSubmit } from '../ui/submit';
import { AttachButton } from './attach-button';
import { AttachedFiles } from './attached-files';
import { changeDraft, draftOf, restoreDraft, useDraft } from './drafts';
import { focusMessageBox } from './message-box';
import { MessageInput } from './message-input';
import { CouncilPicker } from './pickers/council-picker';
import { ModePicker } from './pickers/mode-picker';
import { ModelPicker } from './pickers/model-picker';
import { PlanSwitch } from './pickers/plan-switch';
import { readSlashCommand, STRATEGIES } from './pickers/strategies';
import { StrategyPicker } from './pickers/strategy-picker';
import { RunningJobs } from './running-jobs';
import { useAttaching } from './use-attaching';

interface Props {
  entry: ConversationEntry;
  defaultModel: string | null;
  /** Whether a notice already says why nothing can be sent. */
  blocked: boolean;
}

export function Composer({ entry, defaultModel, blocked }: Props): ReactNode {
  const conversationId = entry.id;
  const draft = useDraft(conversationId);
  const { text, members, files } = draft;
  const command = readSlashCommand(text);
  const strategy = command?.strategy ?? draft.strategy;
  const working = useTranscript(({ busy, active }) => busy || active > 0) || isBusy(entry);
  const jobs = useApp((app) => app.jobs).filter((job) => job.conversationId === conversationId);
  const delegating = useSettings(({ file }) => file?.settings.delegation.enabled ?? true);
  const agents = useRequest('agents.list', { project: entry.project }, usePushes('agents')).value?.agents ?? [];
  const model = entry.model ?? defaultModel;
  // A refusal is shown only until the user changes one of the things that could have caused it.
  const circumstances = JSON.stringify([entry.project, model, blocked, delegating, strategy, members]);
  const [refusal, setRefusal] = useState<{ problem: Problem; circumstances: string } | null>(null);
  const { attach, paste, reading, dragging } = useAttaching(entry, (message) => {
    setRefusal(message === null ? null : { problem: { message }, circumstances });
    focusMessageBox();
  });
  const ready = !reading && (text.trim() !== '' || files.length > 0);

  async function send(): Promise<void> {
    if (!ready || !(await startChosenBranch(conversationId, text))) return;
    // Making a branch takes a while, and whatever was typed or attached meanwhile stays in the box.
    const now = draftOf(conversationId);
    changeDraft(conversationId, {
      text: now.text.startsWith(text) ? now.text.slice(text.length) : now.text,
      files: now.files.filter((file) => !files.includes(file)),
      // A strategy costs many times what a chat does, so it is chosen for one message.
      strategy: 'chat',
    });
    setRefusal(null);
    focusMessageBox();
    const sent = await call('conversation.send', {
      conversationId,
      text: text.trim(),
      strategy,
      agents: strategy === 'council' && members.length ? members : undefined,
      uploads: files.map(({ name, data }) => ({ name, data })),
    });
    if (sent.ok) return;
    restoreDraft(conversationId, text, draft);
    setRefusal({ problem: sent.problem, circumstances });
  }

  const isTyping = text !== '';
  useEffect(() => {
    if (isTyping) void call('project.warm', { conversationId });
  }, [isTyping, conversationId]);

  function stop(): Promise<unknown> {
    focusMessageBox();
    return act('conversation.stop', { conversationId });
  }

  return (
    <>
      {refusal?.circumstances === circumstances && !blocked && (
        <div className="max-h-[25vh] shrink-0 overflow-y-auto">
          <ProblemNotice problem={refusal.problem} onDismiss={() => setRefusal(null)} />
        </div>
      )}
      {jobs.length > 0 && <RunningJobs jobs={jobs} />}
      <form
        onSubmit={handleSubmit(send)}
        className="relative rounded-xl border border-edge bg-raised shadow-sm transition-colors has-[textarea:focus]:border-accent"
      >
        {strategy === 'council' && (
          <CouncilPicker
            agents={agents}
            members={members}
            onChange={(chosen) => changeDraft(conversationId, { members: chosen })}
          />
        )}
        <AttachedFiles conversationId={conversationId} files={files} model={model} />
        <MessageInput
          conversationId={conversationId}
          text={text}
          placeholder={
            working && strategy === 'chat' ? 'Keep chatting while the work goes on…' : STRATEGIES[strategy].prompt
          }
          agents={strategy === 'chat' ? agents : []}
          delegating={delegating}
          onPaste={paste}
        />
        <div className="flex items-center gap-0.5 p-1.5 @max-xl:[&_button:not(.aspect-square)]:px-1.5">
          <AttachButton busy={reading} onPick={attach} />
          <StrategyPicker
            strategy={strategy}
            delegating={delegating}
            onPick={(picked) => changeDraft(conversationId, { strategy: picked, text: command?.rest ?? text })}
          />
          <ModePicker mode={entry.mode} onPick={(mode) => void act('conversation.update', { conversationId, mode })} />
          <PlanSwitch entry={entry} />
          <ModelPicker
            model={model}
            onPick={(ref) => void act('conversation.update', { conversationId, model: ref })}
          />
          <div className="ml-auto flex gap-1.5 pl-1">
            {(working || jobs.length > 0) && (
              <Button
                icon={Square}
                className="[&>.lucide-square]:size-2.5 [&>.lucide-square]:fill-current"
                onClick={stop}
              >
                Stop
              </Button>
            )}
            <IconButton type="submit" variant="primary" icon={ArrowUp} label="Send" disabled={!ready} />
          </div>
        </div>
        {dragging && (
          <p className="pointer-events-none absolute -inset-px flex items-center justify-center gap-2 rounded-xl border-2 border-dashed border-accent bg-accent-wash font-medium text-accent">
            <Paperclip />
            Drop to attach
          </p>
        )}
      </form>
    </>
  );
}
