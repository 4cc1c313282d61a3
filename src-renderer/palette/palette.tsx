import { Command } from 'cmdk';
import { Search } from 'lucide-react';
import { Dialog } from 'radix-ui';
import { type ReactNode, useRef, useState } from 'react';
import { openEntry, useApp } from '../app/app-store';
import { closeOverlay } from '../app/overlay-store';
import { useSettings } from '../settings/settings-store';
import { listCommands } from './commands';
import { findCommands, type PaletteCommand } from './find-commands';

export function Palette(): ReactNode {
  const conversations = useApp((state) => state.conversations);
  const open = useApp(openEntry);
  const theme = useSettings(({ file }) => file?.settings.theme);
  const [query, setQuery] = useState('');
  const [opener] = useState(document.activeElement);
  const chosen = useRef<PaletteCommand>(null);
  const groups = findCommands(listCommands(conversations, open, theme), query);

  return (
    <Dialog.Root open onOpenChange={closeOverlay}>
      <Dialog.Portal>
        <Dialog.Overlay className="fixed inset-0 z-50 bg-scrim" />
        <Dialog.Content
          aria-describedby={undefined}
          // The command runs after the focus has been handed back, so that the command can move the focus itself.
          onCloseAutoFocus={() => {
            if (opener instanceof HTMLElement && document.activeElement === document.body) opener.focus();
            chosen.current?.run();
          }}
          className="floating fixed top-[14vh] left-1/2 z-70! w-xl -translate-x-1/2 overflow-hidden outline-none"
        >
          <Dialog.Title className="sr-only">Command palette</Dialog.Title>
          <Command label="Search commands" loop shouldFilter={false} vimBindings={false}>
            <div className="flex items-center gap-2.5 border-b px-4">
              <Search className="text-muted" />
              <Command.Input
                placeholder="Type a command, a conversation or a setting"
                value={query}
                onValueChange={setQuery}
                className="h-12 flex-1 text-base outline-none"
              />
            </div>
            <Command.List
              label="Commands"
              className={groups.length ? 'max-h-[min(26rem,60vh)] scroll-py-8 overflow-y-auto p-1.5' : ''}
            >
              {groups.map(([group, commands]) => (
                <Command.Group key={group} value={group} heading={<p className="caption px-2.5 pt-2 pb-1">{group}</p>}>
                  {commands.map((command) => (
                    <Command.Item
                      key={command.id}
                      value={command.id}
                      onSelect={() => {
                        chosen.current = command;
                        closeOverlay();
                      }}
                      className="flex h-8 items-center gap-3 rounded-lg px-2.5 select-none aria-selected:bg-hover"
                    >
                      <span className="flex-1 truncate">{command.label}</span>
                      <span className="max-w-40 truncate text-xs text-muted">{command.hint}</span>
                    </Command.Item>
                  ))}
                </Command.Group>
              ))}
            </Command.List>
            {!groups.length && (
              <p role="status" className="px-4 py-6 text-center text-muted">
                Nothing has that name. To look inside messages, choose Search conversations.
              </p>
            )}
          </Command>
        </Dialog.Content>
      </Dialog.Portal>
    </Dialog.Root>
  );
}
