import { ChevronDown } from 'lucide-react';
import { DropdownMenu } from 'radix-ui';
import type { ReactNode } from 'react';
import type { Mode } from '../../../src-shared/settings/settings';
import { Button } from '../../ui/button';
import { keepTyping } from '../../ui/keep-typing';
import { MENU_ITEM, MenuChoice } from './menu-choice';
import { MODE_IDS, MODES } from './modes';

export function ModePicker({ mode, onPick }: { mode: Mode; onPick: (mode: Mode) => void }): ReactNode {
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger asChild>
        <Button variant="quiet" icon={MODES[mode].icon} aria-label={`Mode: ${MODES[mode].name}`}>
          {MODES[mode].name}
          <ChevronDown className="size-3 @max-xl:hidden" />
        </Button>
      </DropdownMenu.Trigger>
      <DropdownMenu.Content
        side="top"
        align="start"
        sideOffset={6}
        onCloseAutoFocus={keepTyping}
        className="floating w-80 p-1 outline-none"
      >
        <DropdownMenu.RadioGroup value={mode}>
          {MODE_IDS.map((id) => (
            <DropdownMenu.RadioItem key={id} value={id} onSelect={() => onPick(id)} className={MENU_ITEM}>
              <MenuChoice {...MODES[id]} chosen={id === mode} />
            </DropdownMenu.RadioItem>
          ))}
        </DropdownMenu.RadioGroup>
      </DropdownMenu.Content>
    </DropdownMenu.Root>
  );
}
