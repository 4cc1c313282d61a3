import { Bot } from 'lucide-react';
import { Tabs } from 'radix-ui';
import { type ReactNode, useState } from 'react';
import { useShallow } from 'zustand/react/shallow';
import { useProject } from '../app/app-store';
import { ErrorBoundary } from '../app/error-boundary';
import { ProblemNotice } from '../app/problem-notice';
import { usePushes } from '../app/use-pushes';
import { useRequest } from '../app/use-request';
import { SkillsPane } from '../skills/skills-pane';
import { EmptyState } from '../ui/empty-state';
import { Modal } from '../ui/modal';
import { useAgentDrafts } from './agent-drafts';
import { AgentEditor } from './agent-editor';
import { AgentList } from './agent-list';
import { fileRow, groupAgents } from './agent-rows';
import { closeAgents, type Kind, useAgents } from './agents-store';

const TABS: [Kind, string][] = [
  ['agent', 'Agents'],
  ['skill', 'Skills'],
  ['command', 'Commands'],
];

export function AgentsScreen(): ReactNode {
  const project = useProject();
  const shown = useAgents((state) => state.kind);
  return (
    <Modal title="Agents" onClose={closeAgents} className="h-240 w-7xl">
      <Tabs.Root
        value={shown}
        onValueChange={(kind) => useAgents.setState({ kind: kind as Kind })}
        className="flex min-h-0 flex-1 flex-col"
      >
        <Tabs.List aria-label="Library" className="flex h-9 shrink-0 border-b px-2">
          {TABS.map(([kind, name]) => (
            <Tabs.Trigger
              key={kind}
              value={kind}
              className="-mb-px border-b-2 border-transparent px-3 font-medium text-muted hover:text-ink aria-selected:border-accent aria-selected:text-ink"
            >
              {name}
            </Tabs.Trigger>
          ))}
        </Tabs.List>
        {TABS.map(([kind]) => (
          <Tabs.Content key={kind} value={kind} tabIndex={-1} className="flex min-h-0 flex-1 flex-col outline-none">
            {kind === 'agent' ? <AgentsPane project={project} /> : <SkillsPane project={project} kind={kind} />}
          </Tabs.Content>
        ))}
      </Tabs.Root>
    </Modal>
  );
}

function AgentsPane({ project }: { project: string | null }): ReactNode {
  const selected = useAgents((state) => state.selected.agent);
  const drafted = useAgentDrafts(useShallow((drafts) => Object.keys(drafts)));
  const [refreshes, setRefreshes] = useState(0);
  const refresh = (): void => setRefreshes((count) => count + 1);
  const changes = usePushes('agents') + refreshes;

  const listing = useRequest('agents.list', { project }, changes);
  const groups = listing.value ? groupAgents(listing.value, drafted) : [];
  const row = groups.flatMap(({ rows }) => rows).find(({ path }) => path === selected);
  const inUse = listing.value?.agents.some(({ path }) => path === selected) ?? false;

  return (
    <>
      {listing.problem && <ProblemNotice problem={listing.problem} onRetry={refresh} />}
      <div className="flex min-h-0 flex-1">
        <AgentList kind="agent" groups={groups} drafted={drafted} loading={!listing.value} />
        {selected === null ? (
          <EmptyState icon={Bot} title="Choose an agent, or make one">
            An agent is a Markdown file with a prompt, a model and tools. The main agent picks among them, and @name in
            a message hands it to one.
          </EmptyState>
        ) : (
          <ErrorBoundary key={selected}>
            <AgentEditor
              project={project}
              row={row ?? fileRow(selected, '')}
              inUse={inUse}
              changes={changes}
              onChanged={refresh}
            />
          </ErrorBoundary>
        )}
      </div>
    </>
  );
}
