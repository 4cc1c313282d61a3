import { ChevronDown } from 'lucide-react';
import { DropdownMenu } from 'radix-ui';
import type { ReactNode } from 'react';
import type { AgentEntry } from '../../../src-shared/agents';
import { FEWEST_MEMBERS, MOST_MEMBERS } from '../../../src-shared/message-limits';
import { Button } from '../../ui/button';
import { keepTyping } from '../../ui/keep-typing';
import { MENU_ITEM, MenuChoice } from './menu-choice';

interface Props {
  agents: AgentEntry[];
  members: string[];
  onChange: (members: string[]) => void;
}

export function CouncilPicker({ agents, members, onChange }: Props): ReactNode {
  const lacking = members.length ? FEWEST_MEMBERS - members.length : 0;
  const chosen = members.join(', ') || 'the main agent chooses';
  // A chosen member whose file has gone stays in the menu, so that the user can untick it.
  const gone = members.filter((name) => !agents.some((agent) => agent.name === name));
  const offered = [...gone.map((name) => ({ name, description: 'No longer in the library' })), ...agents];

  return (
    <div className="flex items-center gap-1 border-b px-1.5 py-1">
      <DropdownMenu.Root modal={false}>
        <DropdownMenu.Trigger asChild>
          <Button variant="quiet" className="min-w-0 shrink!">
            <span className="truncate">
              Members: <span className="text-ink">{chosen}</span>
            </span>
            <ChevronDown className="size-3" />
          </Button>
        </DropdownMenu.Trigger>
        <DropdownMenu.Content
          side="top"
          align="start"
          sideOffset={8}
          collisionPadding={12}
          onCloseAutoFocus={keepTyping}
          tabIndex={0}
          className="floating max-h-(--radix-dropdown-menu-content-available-height) w-102 overflow-y-auto p-1 outline-none"
        >
          <DropdownMenu.CheckboxItem checked={!members.length} onSelect={() => onChange([])} className={MENU_ITEM}>
            <MenuChoice
              name="Let the main agent choose"
              help="It picks the specialists that suit the question."
              chosen={!members.length}
            />
          </DropdownMenu.CheckboxItem>
          <DropdownMenu.Label className="caption -mx-1 mt-1 border-t px-3.5 pt-2.5 pb-1">
            Or choose {FEWEST_MEMBERS} to {MOST_MEMBERS}
          </DropdownMenu.Label>
          {offered.map(({ name, description }) => (
            <DropdownMenu.CheckboxItem
              key={name}
              checked={members.includes(name)}
              disabled={members.length >= MOST_MEMBERS && !members.includes(name)}
              onSelect={(event) => event.preventDefault()}
              onCheckedChange={(on) => onChange(on ? [...members, name] : members.filter((other) => other !== name))}
              className={MENU_ITEM}
            >
              <MenuChoice
                name={name}
                help={<span className="block truncate">{description}</span>}
                chosen={members.includes(name)}
              />
            </DropdownMenu.CheckboxItem>
          ))}
        </DropdownMenu.Content>
      </DropdownMenu.Root>
      <span aria-live="polite" className="shrink-0 pr-2 text-xs text-warn">
        {lacking > 0 && `Choose ${lacking} more`}
      </span>
    </div>
  );
}
