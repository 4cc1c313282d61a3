import { ChevronDown } from 'lucide-react';
import { Popover } from 'radix-ui';
import { type ReactNode, useId, useState } from 'react';
import { THINKING_LEVELS } from '../../settings/fields/choice-names';
import { openSettings, saveSetting, useSettings } from '../../settings/settings-store';
import { Button } from '../../ui/button';
import { modelName } from '../../ui/format';
import { keepTyping } from '../../ui/keep-typing';
import { ModelList } from './model-list';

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

function ThinkingLevel(): ReactNode {
  const thinking = useSettings(({ file }) => file?.settings.thinking);
  const name = useId();
  return (
    <div
      role="radiogroup"
      aria-label="Thinking"
      title="For every chat, with a model that can think. More is slower and costs more."
      className="flex items-center gap-0.5 pl-2 text-xs text-muted"
    >
      <span className="mr-1.5">Thinking</span>
      {Object.entries(THINKING_LEVELS).map(([level, label]) => (
        <label
          key={level}
          className="relative rounded-md px-2 py-1 font-medium outline-accent hover:text-ink has-checked:bg-hover has-checked:text-ink has-focus-visible:outline-2"
        >
          <input
            type="radio"
            name={name}
            checked={level === thinking}
            onChange={() => void saveSetting(['thinking'], level)}
            className="absolute inset-0 size-full opacity-0"
          />
          {label}
        </label>
      ))}
    </div>
  );
}
