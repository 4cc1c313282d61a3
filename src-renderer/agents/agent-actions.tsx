import { AtSign, Copy, FolderOpen, RotateCcw, Trash } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { flushSync } from 'react-dom';
import { type AgentFile, PRODUCTS } from '../../src-shared/agents';
import type { Problem } from '../../src-shared/problem';
import { here } from '../app/app-store';
import { call } from '../app/bridge';
import { changeDraft, draftOf } from '../composer/drafts';
import { focusMessageBox } from '../composer/message-box';
import { Button, IconButton } from '../ui/button';
import { Confirm } from '../ui/modal';
import { setAgentDraft } from './agent-drafts';
import type { AgentRow } from './agent-rows';
import { closeAgents, selectAgent } from './agents-store';
import { Dependents } from './dependents';

interface Props {
  project: string | null;
  row: AgentRow;
  file: AgentFile | null;
  inUse: boolean;
  unsaved: boolean;
  onChanged: () => void;
  onProblem: (problem: Problem | null) => void;
}

export function AgentActions(props: Props): ReactNode {
  const { project, row, file, inUse, unsaved, onChanged, onProblem } = props;
  const { path, name } = row;
  const [asking, setAsking] = useState<'trash' | 'reset' | null>(null);
  const request = { project, path };

  async function perform(command: 'agents.trash' | 'agents.reset' | 'agents.reveal'): Promise<boolean> {
    const result = await call(command, request);
    onProblem(result.ok ? null : result.problem);
    return result.ok;
  }

  async function duplicate(): Promise<void> {
    const copy = await call('agents.duplicate', request);
    if (copy.ok) selectAgent(copy.value);
    else onProblem(copy.problem);
    onChanged();
  }

  async function replace(command: 'agents.trash' | 'agents.reset'): Promise<void> {
    if (!(await perform(command))) return;
    setAgentDraft(path, null);
    if (command === 'agents.trash') selectAgent(null);
    onChanged();
  }

  return (
    <>
      {file?.builtIn === 'changed' && (
        <IconButton icon={RotateCcw} label="Reset to the built-in" onClick={() => setAsking('reset')} />
      )}
      <IconButton icon={Copy} label="Duplicate" disabled={!file?.check.ok} onClick={duplicate} />
      <IconButton icon={FolderOpen} label="Reveal in the folder" onClick={() => perform('agents.reveal')} />
      <IconButton icon={Trash} label="Delete" onClick={() => setAsking('trash')} />
      <Button icon={AtSign} className="ml-1" disabled={!inUse || unsaved} onClick={() => tryAgent(name)}>
        Try this agent
      </Button>
      {asking === 'trash' && (
        <Confirm
          title={`Delete ${name}?`}
          action="Move to the trash"
          onConfirm={() => replace('agents.trash')}
          onClose={() => setAsking(null)}
        >
          <p className="wrap-anywhere">
            {path} goes to the system's trash.{unsaved && ' The changes that you have not saved will be lost.'}
            {file?.product && ` ${PRODUCTS[file.product]} loses this agent too.`}
          </p>
          <Dependents project={project} path={path} />
        </Confirm>
      )}
      {asking === 'reset' && (
        <Confirm
          title={`Reset ${name}?`}
          action="Reset"
          onConfirm={() => replace('agents.reset')}
          onClose={() => setAsking(null)}
        >
          Your changes give way to the text that comes with Muster. To keep them, duplicate the agent first.
        </Confirm>
      )}
    </>
  );
}

function tryAgent(name: string): void {
  const { conversationId } = here();
  const typed = draftOf(conversationId).text;
  changeDraft(conversationId, { text: `@${name} ${typed.replace(/^@\S+ $/, '')}`, strategy: 'chat' });
  flushSync(closeAgents);
  // A closing dialog hands the focus back to its opener in a later task, so the focus is moved after that.
  setTimeout(() => {
    focusMessageBox();
    // The box may remember a caret from before the name was put in.
    const box = document.activeElement;
    if (box instanceof HTMLTextAreaElement) box.setSelectionRange(box.value.length, box.value.length);
  });
}
