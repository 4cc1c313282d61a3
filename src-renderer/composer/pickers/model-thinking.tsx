import { type ReactNode, useId } from 'react';
import { THINKING_LEVELS } from '../../settings/fields/choice-names';
import { saveSetting, useSettings } from '../../settings/settings-store';

export function ThinkingLevel(): ReactNode {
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
