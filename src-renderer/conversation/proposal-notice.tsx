import type { ReactNode } from 'react';
import type { ConversationEntry } from '../../src-shared/conversations';
import type { Settings } from '../../src-shared/settings/settings';
import { useRequest } from '../app/use-request';
import { startCheck } from '../settings/project/check-store';
import { openSettings, saveSetting } from '../settings/settings-store';
import { Button } from '../ui/button';
import { CodeSpans } from '../ui/code-spans';
import { Notice } from '../ui/notice';

interface Props {
  entry: ConversationEntry;
  settings: Settings;
  onDismiss: () => void;
}

/** Offers commands to a project that has no verify command. Nothing is saved or run until the user accepts. */
export function ProposalNotice({ entry, settings, onDismiss }: Props): ReactNode {
  const { project } = entry;
  const proposal = useRequest('project.proposal', { conversationId: entry.id }, [project, entry.status]).value;
  const own = settings.projects[project];
  // A null command is the user's own choice to have none.
  const isUndecided = own?.landing.verifyCommand === undefined && !settings.landing.verifyCommand;
  const mayLand = settings.delegation.enabled && entry.mode !== 'read-only' && !entry.scratch;
  if (!proposal?.verify || !isUndecided || !mayLand) return null;
  const { source, verify } = proposal;
  const setup = proposal.needsSetup && !own?.setupCommand ? proposal.setup : null;

  async function accept(): Promise<boolean> {
    if (setup && !(await saveSetting(['projects', project, 'setupCommand'], setup)).ok) return false;
    return (await saveSetting(['projects', project, 'landing', 'verifyCommand'], verify)).ok;
  }

  async function acceptAndCheck(): Promise<void> {
    if (!(await accept())) return;
    openSettings('Project');
    void startCheck();
  }

  const actions = (
    <>
      <Button onClick={accept}>{setup ? 'Use these commands' : 'Use this command'}</Button>
      <Button onClick={acceptAndCheck}>Use and check</Button>
    </>
  );
  return (
    <Notice tone="info" actions={actions} onDismiss={onDismiss}>
      <CodeSpans
        text={`Verify subagents' work before it lands? Going by ${source}, the command is \`${verify}\`${setup ? `, after setting up with \`${setup}\`` : ''}.`}
      />
    </Notice>
  );
}
