import {
  Archive,
  ArchiveRestore,
  FileBraces,
  FileText,
  type LucideIcon,
  Pencil,
  Pin,
  PinOff,
  Trash2,
} from 'lucide-react';
import { DropdownMenu } from 'radix-ui';
import { type ReactNode, useRef } from 'react';
import type { ConversationEntry } from '../../src-shared/conversations';
import { type ConversationAction, ON_CONVERSATION } from '../app/actions';
import { MenuItem } from '../ui/menu-item';

export interface MenuRequest {
  entry: ConversationEntry;
  left: number;
  top: number;
  /** The element that gets the focus back when the menu closes. */
  opener: HTMLElement;
}

export function RowMenu({ request, onClose }: { request: MenuRequest; onClose: () => void }): ReactNode {
  const { entry, left, top, opener } = request;
  const chosen = useRef<ConversationAction>(null);
  const items: [ConversationAction, LucideIcon, string][] = [
    ['rename', Pencil, 'Rename…'],
    entry.pinned ? ['pin', PinOff, 'Unpin'] : ['pin', Pin, 'Pin'],
    ['exportMarkdown', FileText, 'Export as Markdown…'],
    ['exportJson', FileBraces, 'Export as JSON…'],
    entry.archived ? ['archive', ArchiveRestore, 'Restore'] : ['archive', Archive, 'Archive'],
    ['delete', Trash2, 'Delete…'],
  ];

  return (
    <DropdownMenu.Root open modal={false} onOpenChange={onClose}>
      <DropdownMenu.Trigger disabled aria-label={entry.title} className="invisible fixed" style={{ left, top }} />
      <DropdownMenu.Content
        loop
        align="start"
        collisionPadding={8}
        // The action runs once the opener has the focus again, so that a dialog knows where to hand the focus back.
        onCloseAutoFocus={(event) => {
          event.preventDefault();
          if (document.activeElement === document.body) opener.focus();
          if (chosen.current) void ON_CONVERSATION[chosen.current](entry);
        }}
        className="floating w-52 p-1 outline-none"
      >
        {items.map(([action, Icon, label], index) => (
          <MenuItem
            key={action}
            icon={Icon}
            autoFocus={index === 0}
            isDangerous={action === 'delete'}
            onSelect={() => (chosen.current = action)}
          >
            {label}
          </MenuItem>
        ))}
      </DropdownMenu.Content>
    </DropdownMenu.Root>
  );
}
