import { FolderOpen } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ConversationEntry } from '../../src-shared/conversations';
import { chooseFolder } from '../app/navigation';
import { BranchChoice } from '../branches/branch-choice';
import { useChoices } from '../branches/choice-store';
import { changeDraft } from '../composer/drafts';
import { focusMessageBox } from '../composer/message-box';
import { Button } from '../ui/button';
import { folderName } from '../ui/format';
import { Logo } from '../ui/logo';

const IDEAS = [
  'Map this project, with one subagent for each main folder',
  'Review my changes for bugs, security and speed, in parallel',
  'Find the three least tested modules and write tests for each at once',
];

export function Welcome({ entry }: { entry: ConversationEntry }): ReactNode {
  const isBranching = useChoices((choices) => entry.id in choices);

  function suggest(idea: string): void {
    changeDraft(entry.id, { text: idea });
    focusMessageBox();
  }

  return (
    <div className="flex flex-1 overflow-y-auto">
      <div className="m-auto flex w-full max-w-lg flex-col items-center px-6 py-4 text-center">
        <Logo className="size-10 [@media(max-height:640px)]:hidden" />
        <h2 className="mt-4 text-xl font-semibold tracking-tight wrap-anywhere">
          {entry.scratch ? 'What shall we work on?' : `What shall we do in ${folderName(entry.project)}?`}
        </h2>
        <p className="mt-1.5 text-balance text-muted">
          {entry.scratch
            ? 'Choose a project for the agents to work in, or just start: this chat has a scratch folder of its own.'
            : 'Subagents work side by side, each in its own copy of the project. What lands can be undone.'}
        </p>
        {!entry.scratch && <BranchChoice entry={entry} />}
        {!entry.scratch && !isBranching && (
          <div className="mt-3 w-full divide-y overflow-hidden rounded-xl border">
            {IDEAS.map((idea) => (
              <button
                key={idea}
                type="button"
                onClick={() => suggest(idea)}
                className="block w-full px-3.5 py-2 text-left text-muted hover:bg-hover hover:text-ink"
              >
                {idea}
              </button>
            ))}
          </div>
        )}
        <Button
          large={entry.scratch}
          variant={entry.scratch ? 'primary' : 'quiet'}
          icon={FolderOpen}
          className="mt-4"
          onClick={chooseFolder}
        >
          {entry.scratch ? 'Choose a folder' : 'Choose another folder'}
        </Button>
      </div>
    </div>
  );
}
