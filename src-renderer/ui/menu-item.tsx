import type { LucideIcon } from 'lucide-react';
import { DropdownMenu } from 'radix-ui';
import type { ReactNode } from 'react';

interface Props {
  icon: LucideIcon;
  onSelect: () => void;
  children: ReactNode;
  autoFocus?: boolean;
  isDangerous?: boolean;
}

export function MenuItem({ icon: Icon, onSelect, children, autoFocus, isDangerous }: Props): ReactNode {
  return (
    <DropdownMenu.Item asChild onSelect={onSelect}>
      <button
        type="button"
        autoFocus={autoFocus}
        className={`flex h-8 w-full items-center gap-2 rounded-lg px-2.5 outline-none focus:bg-hover ${isDangerous ? 'text-bad' : '*:text-muted'}`}
      >
        <Icon />
        {children}
      </button>
    </DropdownMenu.Item>
  );
}
