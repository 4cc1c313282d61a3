import { Switch } from 'radix-ui';
import type { ReactNode } from 'react';
import type { ModelInfo } from '../../../src-shared/settings/models';
import { type Labelled, Row } from '../layout';
import { useSetting } from '../use-setting';

interface Props<Value> extends Labelled {
  path: string[];
  value: Value;
}

export function SwitchField({ path, value, ...labels }: Props<boolean>): ReactNode {
  const [on, change] = useSetting(path, value);
  return (
    <Row {...labels}>
      {(control) => (
        <Switch.Root
          {...control}
          checked={on}
          onCheckedChange={change}
          className="h-5 w-9 shrink-0 rounded-full bg-edge p-0.5 outline-offset-2 transition-colors aria-checked:bg-accent-fill"
        >
          <Switch.Thumb className="block size-4 rounded-full bg-on-accent shadow-sm transition-transform data-[state=checked]:translate-x-4" />
        </Switch.Root>
      )}
    </Row>
  );
}

/** Choosing undefined removes the setting. */
type Choice = string | boolean | null | undefined;
type Option = readonly [value: Choice, name: string];

export function SelectField({
  path,
  value,
  options,
  ...labels
}: Props<Choice> & { options: readonly Option[] }): ReactNode {
  const [chosen, change] = useSetting(path, value);
  // The settings file may name a value that is not on offer, such as a model whose server is down.
  const all: readonly Option[] = options.some(([option]) => option === value)
    ? options
    : [...options, [value, String(value)]];
  return (
    <Row {...labels}>
      {(control) => (
        <select
          {...control}
          value={String(chosen)}
          onChange={({ target }) => change(all[target.selectedIndex]?.[0])}
          className="field w-56 shrink-0 truncate"
        >
          {all.map(([option, name]) => (
            <option key={String(option)} value={String(option)}>
              {name}
            </option>
          ))}
        </select>
      )}
    </Row>
  );
}

export const TIER_OPTIONS: readonly Option[] = [
  ['low', 'Low tier'],
  ['med', 'Medium tier'],
  ['high', 'High tier'],
];

export function modelOptions(models: readonly ModelInfo[] = []): Option[] {
  return models.map(({ ref }) => [ref, ref]);
}
