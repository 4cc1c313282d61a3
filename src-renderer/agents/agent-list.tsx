import { CircleAlert, Plus, SearchX, TriangleAlert } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { plural } from '../../src-shared/text';
import { IconButton } from '../ui/button';
import { EmptyState } from '../ui/empty-state';
import { AgentDot } from './agent-dot';
import { type AgentGroup, type AgentRow, searchAgents } from './agent-rows';
import { type Kind, NEW_AGENT, selectAgent, selectFile, useAgents } from './agents-store';

const LABELS: Record<Kind, string> = { agent: 'Agent library', skill: 'Skills', command: 'Commands' };

interface Props {
  kind: Kind;
  groups: readonly AgentGroup[];
  drafted: readonly string[];
  loading: boolean;
}

export function AgentList({ kind, groups, drafted, loading }: Props): ReactNode {
  const [query, setQuery] = useState('');
  const found = searchAgents(groups, query);
  return (
    <nav aria-label={LABELS[kind]} className="flex w-56 shrink-0 flex-col border-r bg-sunken xl:w-72">
      <div className="flex gap-1.5 p-2">
        <input
          type="search"
          aria-label={`Search ${kind}s`}
          placeholder="Search"
          value={query}
          onChange={({ target }) => setQuery(target.value)}
          className="field flex-1"
        />
        {kind === 'agent' && (
          <IconButton large variant="plain" icon={Plus} label="New agent" onClick={() => selectAgent(NEW_AGENT)} />
        )}
      </div>
      <div className="flex min-h-0 flex-1 flex-col overflow-y-auto px-2 pb-2">
        {found.map(({ title, rows }) => (
          <div key={title} role="group" aria-label={title} className="flex flex-col gap-px">
            <p className="caption px-2 pt-2.5 pb-1">{title}</p>
            {rows.map((row) => (
              <Row key={row.path} kind={kind} row={row} unsaved={drafted.includes(row.path)} />
            ))}
          </div>
        ))}
        {!found.length && !loading && (
          <EmptyState icon={SearchX} title={query ? `No ${kind} matches` : `No ${kind}s`}>
            {query
              ? 'Try fewer words.'
              : kind === 'agent'
                ? 'Make one with the + button.'
                : 'One that you add shows here.'}
          </EmptyState>
        )}
      </div>
    </nav>
  );
}

function Row({ kind, row, unsaved }: { kind: Kind; row: AgentRow; unsaved: boolean }): ReactNode {
  const current = useAgents(({ selected }) => selected[kind] === row.path);
  return (
    <button
      type="button"
      aria-current={current}
      title={row.detail}
      onClick={() => selectFile(kind, row.path)}
      className="relative shrink-0 rounded-md px-2 py-1.5 text-left [contain-intrinsic-size:auto_3rem] [content-visibility:auto] hover:bg-hover aria-current:bg-accent-wash"
    >
      <span className="flex items-center gap-2">
        {(row.failed || kind === 'agent') && (
          <span className="flex w-3.5 shrink-0 justify-center">
            {row.failed ? <CircleAlert className="text-bad" /> : <AgentDot color={row.color} />}
          </span>
        )}
        <span className="flex-1 truncate font-medium">{row.name}</span>
        {unsaved && <span className="text-xs text-accent">Unsaved</span>}
        {row.warnings.length > 0 && (
          <TriangleAlert role="img" aria-label={plural(row.warnings.length, 'warning')} className="text-warn" />
        )}
      </span>
      <span className={`block truncate text-xs text-muted ${row.failed || kind === 'agent' ? 'pl-5.5' : ''}`}>
        {row.detail}
      </span>
    </button>
  );
}
