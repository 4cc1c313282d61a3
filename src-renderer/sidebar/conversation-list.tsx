import { Plus } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useRef, useState } from 'react';
import { useApp } from '../app/app-store';
import { startChat } from '../app/navigation';
import { useDrafted } from '../composer/drafts';
import { IconButton } from '../ui/button';
import { ConversationRow } from './conversation-row';
import { groupByProject } from './projects';
import { type MenuRequest, RowMenu } from './row-menu';
import { SearchBox } from './search-box';
import { SearchResults } from './search-results';

/** The arrow keys go from the search box through the rows. */
function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step || event.nativeEvent.isComposing) return;
  const stops = [...event.currentTarget.querySelectorAll<HTMLElement>('[data-stop]')];
  const index = stops.findIndex((stop) => stop === event.target);
  if (index < 0) return;
  event.preventDefault();
  stops[index + step]?.focus();
}

export function ConversationList(): ReactNode {
  const [query, setQuery] = useState('');
  const [menu, setMenu] = useState<MenuRequest | null>(null);
  const list = useRef<HTMLDivElement>(null);

  return (
    <div role="presentation" onKeyDown={moveFocus} className="flex min-h-0 flex-1 flex-col">
      <SearchBox
        query={query}
        onChange={setQuery}
        onEnter={() => query.trim() && list.current?.querySelector<HTMLElement>('[data-stop]')?.click()}
      />
      <div ref={list} className="min-h-0 flex-1 overflow-y-auto">
        {query.trim() ? <SearchResults query={query} /> : <Groups onMenu={setMenu} />}
      </div>
      {menu && <RowMenu key={menu.entry.id} request={menu} onClose={() => setMenu(null)} />}
    </div>
  );
}

function Groups({ onMenu }: { onMenu: (request: MenuRequest) => void }): ReactNode {
  const entries = useApp((state) => state.conversations);
  const openId = useApp((state) => state.openId);
  const drafted = useDrafted();
  return groupByProject(entries, openId, drafted).map(({ key, project, name, conversations }) => (
    <div key={key} role="group" aria-label={name} className="group mt-3">
      <div className="flex h-7 items-center justify-between pl-2.5">
        <span title={project ?? undefined} className="caption truncate">
          {name}
        </span>
        {project !== undefined && (
          <IconButton
            icon={Plus}
            label={`Start a chat in ${name}`}
            className="opacity-0 group-hover:opacity-100 focus-visible:opacity-100"
            onClick={() => startChat(project)}
          />
        )}
      </div>
      {conversations.map((entry) => (
        <ConversationRow key={entry.id} entry={entry} open={entry.id === openId} onMenu={onMenu} />
      ))}
    </div>
  ));
}
