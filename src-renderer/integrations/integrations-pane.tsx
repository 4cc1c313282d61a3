import { ClipboardPaste, Plus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Settings } from '../../src-shared/settings/settings';
import { Section } from '../settings/layout';
import { Button } from '../ui/button';
import { PasteForm } from './paste-form';
import { SearchSection } from './search-section';
import { ServerForm } from './server-form';
import { ServerRow } from './server-row';
import { useServers } from './use-servers';

export function IntegrationsPane({ settings }: { settings: Settings }): ReactNode {
  const all = useServers();
  const servers = all?.filter(({ proposal }) => !proposal);
  const ofProject = all?.filter(({ proposal }) => proposal) ?? [];
  const [adding, setAdding] = useState<'form' | 'paste' | null>(null);
  const close = (): void => setAdding(null);

  return (
    <>
      <SearchSection web={settings.web} />
      {ofProject.length > 0 && (
        <Section
          title="This project's MCP servers"
          about="The project's files name them. Each starts only once you approve it, and only for this project."
        >
          {ofProject.map((server) => (
            <ServerRow key={server.key} server={server} />
          ))}
        </Section>
      )}
      <Section
        title="MCP servers"
        about="They run outside the sandbox. Subagents get only the tools that read, unless you allow more."
      >
        {servers?.map((server) => (
          <ServerRow key={server.key} server={server} />
        ))}
        {adding === 'form' && <ServerForm onClose={close} />}
        {adding === 'paste' && <PasteForm onClose={close} />}
        {!adding && (
          <div className="flex items-center gap-1.5">
            <Button icon={Plus} onClick={() => setAdding('form')}>
              Add server
            </Button>
            <Button icon={ClipboardPaste} onClick={() => setAdding('paste')}>
              Paste JSON
            </Button>
            {servers?.length === 0 && (
              <p className="ml-2 text-xs text-muted">Connect a tracker, a database or your documents.</p>
            )}
          </div>
        )}
      </Section>
    </>
  );
}
