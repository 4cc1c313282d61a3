import { FolderOpen, SquareSlash } from 'lucide-react';
import type { ReactNode } from 'react';
import { flushSync } from 'react-dom';
import type { SkillEntry, SkillListing } from '../../src-shared/skills';
import { closeAgents } from '../agents/agents-store';
import { here } from '../app/app-store';
import { act } from '../app/bridge';
import { useRequest } from '../app/use-request';
import { changeDraft, draftOf } from '../composer/drafts';
import { focusMessageBox } from '../composer/message-box';
import { Button, IconButton } from '../ui/button';
import { FactList } from '../ui/fact-list';
import { Notice } from '../ui/notice';
import { sourceOf } from './skill-rows';

interface Props {
  project: string | null;
  file: SkillEntry | SkillListing['errors'][number];
  changes: number;
}

export function SkillDetails({ project, file, changes }: Props): ReactNode {
  const { path, name, kind } = file;
  const slash = 'slash' in file ? file.slash : null;
  const body = useRequest('skills.read', { project, path }, changes).value;
  return (
    <section aria-label={`${kind === 'skill' ? 'Skill' : 'Command'}: ${name}`} className="flex min-w-0 flex-1 flex-col">
      <div className="flex h-13 shrink-0 items-center gap-1 border-b pr-3 pl-5">
        <div className="min-w-0 flex-1 pr-2">
          <h3 className="truncate font-semibold">{name}</h3>
          <p title={path} className="truncate text-xs text-muted">
            {path}
          </p>
        </div>
        <IconButton
          icon={FolderOpen}
          label="Reveal in the folder"
          onClick={() => act('skills.reveal', { project, path })}
        />
        <Button icon={SquareSlash} className="ml-1" disabled={!slash} onClick={() => slash && putInMessage(slash)}>
          Use this {kind}
        </Button>
      </div>
      <div
        role="group"
        aria-label="Details"
        tabIndex={0}
        className="flex min-h-0 flex-1 flex-col gap-4 overflow-y-auto p-5"
      >
        {'message' in file ? <Notice tone="bad">{file.message}</Notice> : <Facts entry={file} />}
        {body && (
          <pre className="rounded-lg border bg-sunken px-3 py-2 font-mono text-xs leading-normal wrap-anywhere whitespace-pre-wrap">
            {body}
          </pre>
        )}
      </div>
    </section>
  );
}

function Facts({ entry }: { entry: SkillEntry }): ReactNode {
  const { description, slash, argumentHint, forModel, warnings } = entry;
  const facts = {
    Source: sourceOf(entry),
    You: slash ? `Type /${slash} ${argumentHint}` : 'Cannot run it',
    'The model': forModel ? 'Can choose it by its description' : 'Reads it only when you run it',
  };
  return (
    <>
      <p className="wrap-anywhere">{description}</p>
      <FactList facts={facts} className="gap-x-5 text-sm" />
      {warnings.length > 0 && <Notice tone="warn">{warnings.join('\n')}</Notice>}
    </>
  );
}

function putInMessage(slash: string): void {
  const { conversationId } = here();
  changeDraft(conversationId, { text: `/${slash} ${draftOf(conversationId).text.replace(/^\/\S+ $/, '')}` });
  flushSync(closeAgents);
  // A closing dialog hands the focus back to its opener in a later task, so the focus is moved after that.
  setTimeout(focusMessageBox);
}
