import { FileX } from 'lucide-react';
import { type KeyboardEvent, lazy, type ReactNode, Suspense, useState } from 'react';
import { Button } from '../ui/button';
import { EmptyState } from '../ui/empty-state';
import { keyOf } from '../ui/keys';
import { Confirm } from '../ui/modal';
import { AgentActions } from './agent-actions';
import { AgentForm } from './agent-form';
import type { AgentRow } from './agent-rows';
import { NEW_AGENT } from './agents-store';
import { Dependents } from './dependents';
import { Findings, OutsideEdit } from './editor-notices';
import { useEditing } from './use-editing';

const RawEditor = lazy(async () => ({ default: (await import('./raw-editor')).RawEditor }));
const VIEW = 'aria-pressed:bg-raised aria-pressed:text-ink aria-pressed:shadow-xs';

interface Props {
  project: string | null;
  row: AgentRow;
  /** Whether a message can reach this agent by its name. */
  inUse: boolean;
  changes: number;
  onChanged: () => void;
}

export function AgentEditor({ project, row, inUse, changes, onChanged }: Props): ReactNode {
  const { path } = row;
  const editing = useEditing({ project, path, changes, onChanged });
  const { file, draft, unsaved, preview } = editing;
  const [wantsRaw, setWantsRaw] = useState(false);
  const [discarding, setDiscarding] = useState(false);
  if (file === undefined) return null;

  const isToml = /\.toml$/i.test(path);
  const agent = !wantsRaw && !isToml && draft?.agent ? { ...draft.agent, ...draft.fields } : null;
  const hasFields = Object.keys(draft?.fields ?? {}).length > 0;
  const changedOnDisk = unsaved && file !== null && file.version !== draft?.version;
  const canSave = (unsaved || path === NEW_AGENT) && !changedOnDisk;
  const fault = preview?.check.ok === false ? preview.check : null;

  // A valid file can still go unused, and only the listing of the whole library knows why.
  const listed = row.failed && file?.check.ok ? [row.detail] : row.warnings;
  const newName = unsaved && preview?.check.ok ? preview.check.agent.name : row.name;

  function onKeyDown(event: KeyboardEvent): void {
    if (keyOf(event) !== 'S' || event.altKey || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    if (canSave && !event.repeat) void editing.save();
  }

  return (
    <section
      aria-label={`Agent: ${row.name}`}
      onKeyDown={onKeyDown}
      className="@container flex min-w-0 flex-1 flex-col"
    >
      <div className="flex h-13 shrink-0 items-center gap-1 border-b pr-3 pl-5">
        <div className="min-w-0 flex-1 pr-2">
          <h3 className="truncate font-semibold">
            {row.name}
            {file?.builtIn === 'changed' && (
              <span className="ml-2 text-xs font-normal text-muted">Built in, changed</span>
            )}
          </h3>
          <p title={path} className="truncate text-xs text-muted">
            {path || 'It will be saved in your own folder of agents.'}
          </p>
        </div>
        {path !== NEW_AGENT && (file ?? editing.problem) && (
          <AgentActions {...{ project, row, file, inUse, unsaved, onChanged }} onProblem={editing.setProblem} />
        )}
      </div>
      {draft ? (
        <>
          <OutsideEdit editing={editing} path={path} />
          <div className="flex min-h-0 flex-1 flex-col">
            {agent ? (
              <AgentForm
                agent={agent}
                inForce={preview?.check.ok ? preview.check.agent : null}
                onChange={editing.editFields}
              />
            ) : (
              <Suspense>
                <RawEditor
                  text={draft.text}
                  isToml={isToml}
                  faultLine={fault?.line ?? null}
                  onChange={(text) => {
                    setWantsRaw(true);
                    editing.editText(text);
                  }}
                />
              </Suspense>
            )}
          </div>
          {inUse && newName.toLowerCase() !== row.name.toLowerCase() && (
            <Dependents
              project={project}
              path={path}
              lead={`When you save, ${row.name} loses its name.`}
              className="shrink-0 border-t px-3 py-2"
            />
          )}
          <Findings editing={editing} listed={unsaved ? [] : listed} />
          <div className="flex shrink-0 items-center gap-2 border-t px-3 py-2">
            <div role="group" aria-label="View" className="flex rounded-lg bg-hover p-0.5">
              <Button
                variant="quiet"
                className={VIEW}
                aria-pressed={agent !== null}
                disabled={isToml || (!agent && fault !== null)}
                onClick={() => agent ?? editing.settle().then((loads) => setWantsRaw(!loads))}
              >
                Form
              </Button>
              <Button
                variant="quiet"
                className={VIEW}
                aria-pressed={agent === null}
                onClick={() => (hasFields ? editing.settle().then(() => setWantsRaw(true)) : setWantsRaw(true))}
              >
                {isToml ? 'TOML' : 'Markdown'}
              </Button>
            </div>
            <p role="status" className="flex-1 truncate text-right text-xs text-muted">
              {unsaved ? 'Unsaved changes, kept if you leave' : file && 'Saved'}
            </p>
            <Button large disabled={!unsaved} onClick={() => setDiscarding(true)}>
              Discard
            </Button>
            <Button large variant="primary" disabled={!canSave} onClick={() => editing.save()}>
              {file || path === NEW_AGENT ? 'Save' : 'Save as a new agent'}
            </Button>
          </div>
        </>
      ) : (
        <EmptyState
          icon={FileX}
          title={row.failed ? 'This file cannot be opened here' : 'This file is not in the library'}
        >
          {row.failed ? row.detail : (editing.problem?.message ?? 'Choose another agent from the list.')}
        </EmptyState>
      )}
      {discarding && (
        <Confirm
          title="Discard your changes?"
          action="Discard"
          onConfirm={async () => editing.discard()}
          onClose={() => setDiscarding(false)}
        >
          What you have not saved of {row.name} will be lost.
        </Confirm>
      )}
    </section>
  );
}
