import { Check, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';

export const MENU_ITEM =
  'flex gap-2.5 rounded-lg px-2.5 py-2 outline-none select-none data-disabled:opacity-50 data-highlighted:bg-hover';

interface Props {
  icon?: LucideIcon;
  name: string;
  help: ReactNode;
  chosen: boolean;
}

/** Draws the contents of one item in the composer's menus. */
export function MenuChoice({ icon: Icon, name, help, chosen }: Props): ReactNode {
  return (
    <>
      {Icon && <Icon className="mt-0.75 text-muted" />}
      <span className="min-w-0 flex-1">
        <span className="block truncate font-medium">{name}</span>
        <span className="block text-xs text-muted">{help}</span>
      </span>
      <Check className={`mt-0.75 text-accent ${chosen ? '' : 'invisible'}`} />
    </>
  );
}
