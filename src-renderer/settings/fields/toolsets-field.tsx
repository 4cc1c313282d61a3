import { type ReactNode, useId } from 'react';
import type { DelegationSettings } from '../../../src-shared/settings/settings';
import { TOOLSETS } from '../../../src-shared/settings/toolsets';
import { useServerToolsets } from '../../integrations/use-servers';
import { useSetting } from '../use-setting';

const BUILT_IN = Object.keys(TOOLSETS);
const CHOICE = 'flex min-h-6 items-center gap-1.5 accent-accent-fill';

export function ToolsetsField({ value }: { value: DelegationSettings['toolsets'] }): ReactNode {
  const id = useId();
  const [chosen, change] = useSetting(['delegation', 'toolsets'], value);
  const servers = useServerToolsets();
  const all = [...new Set([...BUILT_IN, ...servers])];
  const granted = chosen === 'inherit' ? all : chosen;
  const toggle = (name: string): void =>
    change(granted.includes(name) ? granted.filter((other) => other !== name) : [...granted, name]);

  return (
    <div role="group" aria-labelledby={id} aria-describedby={`${id}-help`}>
      <div className="flex items-center gap-4">
        <div className="flex-1">
          <p id={id} className="font-medium">
            Subagent toolsets
          </p>
          <p id={`${id}-help`} className="text-xs text-muted">
            The most that a subagent can have. It never gets more than its parent.
          </p>
        </div>
        <label className={CHOICE}>
          <input type="radio" name={id} checked={chosen === 'inherit'} onChange={() => change('inherit')} />
          Inherit
        </label>
        <label className={CHOICE}>
          <input type="radio" name={id} checked={chosen !== 'inherit'} onChange={() => change(all)} />
          Restrict
        </label>
      </div>
      <div className="mt-2 flex flex-wrap gap-x-5">
        {[...new Set([...all, ...granted])].map((name) => (
          <label key={name} className={CHOICE}>
            <input type="checkbox" checked={granted.includes(name)} onChange={() => toggle(name)} />
            {name}
          </label>
        ))}
      </div>
    </div>
  );
}
