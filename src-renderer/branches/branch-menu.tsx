import { Archive, ChevronDown, Copy, FolderInput, GitBranch } from 'lucide-react';
import { DropdownMenu } from 'radix-ui';
import { type ReactNode, useRef } from 'react';
import type { Branch, ConversationEntry } from '../../src-shared/conversations';
import { act } from '../app/bridge';
import { showOverlay } from '../app/overlay-store';
import { MenuItem } from '../ui/menu-item';
import { askToArchive } from './archiving';

/** Names a conversation's own branch in the header, and offers what can be done with it. */
export function BranchMenu({ entry, branch }: { entry: ConversationEntry; branch: Branch }): ReactNode {
  const chosen = useRef<() => unknown>(null);
  const choose = (action: () => unknown) => (): void => void (chosen.current = action);
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger
        disabled={entry.archived}
        aria-label={`Branch ${branch.name}`}
        title={`On its own branch ${branch.name}, in ${branch.dir}`}
        className="flex h-6 min-w-16 items-center gap-1 rounded-md bg-accent-wash px-1.5 text-xs font-medium text-accent disabled:opacity-60"
      >
        <GitBranch />
        <span className="truncate">{branch.name}</span>
        <ChevronDown className="size-3" />
      </DropdownMenu.Trigger>
      <DropdownMenu.Content
        loop
        align="start"
        sideOffset={4}
        // The action runs once the trigger has the focus again, so that a dialog knows where to hand the focus back.
        onCloseAutoFocus={() => {
          setTimeout(chosen.current ?? (() => {}));
          chosen.current = null;
        }}
        className="floating w-56 p-1 outline-none"
      >
        <MenuItem icon={FolderInput} onSelect={choose(() => showOverlay({ kind: 'bring', entry }))}>
          Bring into my folder…
        </MenuItem>
        <MenuItem icon={Copy} onSelect={() => void act('app.copy', { text: branch.dir })}>
          Copy the worktree's path
        </MenuItem>
        <MenuItem icon={Archive} onSelect={choose(() => askToArchive(entry))}>
          Archive
        </MenuItem>
      </DropdownMenu.Content>
    </DropdownMenu.Root>
  );
}
