import { ChevronDown, Settings } from 'lucide-react';
import { DropdownMenu } from 'radix-ui';
import { type ReactNode, useRef } from 'react';
import type { Strategy } from '../../../src-shared/log/events';
import { openSettings } from '../../settings/settings-store';
import { Button } from '../../ui/button';
import { keepTyping } from '../../ui/keep-typing';
import { focusMessageBox } from '../message-box';
import { MENU_ITEM, MenuChoice } from './menu-choice';
import { STRATEGIES, STRATEGY_IDS } from './strategies';

interface Props {
  strategy: Strategy;
  delegating: boolean;
  onPick: (strategy: Strategy) => void;
}

export function StrategyPicker({ strategy, delegating, onPick }: Props): ReactNode {
  const { name, icon } = STRATEGIES[strategy];
  const picked = useRef(false);

  function pick(id: Strategy): void {
    picked.current = true;
    onPick(id);
  }

  function returnFocus(event: Event): void {
    if (!picked.current) return keepTyping(event);
    picked.current = false;
    event.preventDefault();
    focusMessageBox();
  }

  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger asChild>
        <Button
          variant="quiet"
          icon={icon}
          aria-label={`Strategy: ${name}`}
          title={`Strategy: ${name}`}
          className={strategy === 'chat' ? '' : 'bg-accent-wash text-accent!'}
        >
          <span className="@max-md:hidden">{name}</span>
          <ChevronDown className="size-3 @max-xl:hidden" />
        </Button>
      </DropdownMenu.Trigger>
      <DropdownMenu.Content
        side="top"
        align="start"
        sideOffset={6}
        onCloseAutoFocus={returnFocus}
        className="floating w-102 p-1 outline-none"
      >
        <DropdownMenu.RadioGroup value={strategy}>
          {STRATEGY_IDS.map((id) => (
            <DropdownMenu.RadioItem
              key={id}
              value={id}
              disabled={!delegating && id !== 'chat'}
              onSelect={() => pick(id)}
              className={MENU_ITEM}
            >
              <MenuChoice {...STRATEGIES[id]} chosen={id === strategy} />
            </DropdownMenu.RadioItem>
          ))}
        </DropdownMenu.RadioGroup>
        {!delegating && (
          <>
            <DropdownMenu.Separator className="-mx-1 my-1 border-t" />
            <DropdownMenu.Item onSelect={() => openSettings('Advanced')} className={MENU_ITEM}>
              <MenuChoice
                icon={Settings}
                name="Delegation is off"
                help="Strategies need subagents. Turn it on in Settings."
                chosen={false}
              />
            </DropdownMenu.Item>
          </>
        )}
      </DropdownMenu.Content>
    </DropdownMenu.Root>
  );
}
