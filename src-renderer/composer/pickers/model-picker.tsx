import { ChevronDown } from 'lucide-react';
import { Popover } from 'radix-ui';
import { type ReactNode, useState } from 'react';
import { openSettings } from '../../settings/settings-store';
import { Button } from '../../ui/button';
import { modelName } from '../../ui/format';
import { keepTyping } from '../../ui/keep-typing';
import { ModelList } from './model-list';
import { ThinkingLevel } from './model-thinking';

export function ModelPicker({ model, onPick }: { model: string | null; onPick: (ref: string) => void }): ReactNode {
  const [open, setOpen] = useState(false);
  const name = model ? modelName(model) : 'None chosen';
  return (
    <Popover.Root open={open} onOpenChange={setOpen}>
      <Popover.Trigger asChild>
        <Button variant="quiet" aria-label={`Model: ${name}`} className="min-w-0 shrink!">
          <span className="truncate">{name}</span>
          <ChevronDown className="size-3" />
        </Button>
      </Popover.Trigger>
      <Popover.Portal>
        <Popover.Content
          aria-label="Choose a model"
          side="top"
          align="start"
          sideOffset={6}
          collisionPadding={12}
          onCloseAutoFocus={keepTyping}
          className="floating w-lg overflow-hidden outline-none"
        >
          <ModelList
            chosen={model}
            onPick={(ref) => {
              onPick(ref);
              setOpen(false);
            }}
          />
          <div className="flex items-center justify-between border-t p-1">
            <ThinkingLevel />
            <Button variant="quiet" onClick={() => openSettings('Models')}>
              Add a provider…
            </Button>
          </div>
        </Popover.Content>
      </Popover.Portal>
    </Popover.Root>
  );
}
