import { type ReactNode, useId, useState } from 'react';
import type { Agent, AgentFields } from '../../src-shared/agents';
import { thinkingSchema } from '../../src-shared/settings/settings';
import { useRequest } from '../app/use-request';
import { readNumber } from '../settings/fields/read-number';
import { CODE_FIELD, Field, InputField } from '../ui/field';
import { ToolsField } from './tools-field';

interface Props {
  /** The agent as the user has typed it. */
  agent: Agent;
  /** The agent as it would load, or null if it would not load. */
  inForce: Agent | null;
  onChange: (fields: AgentFields) => void;
}

const GROWING = 'field field-sizing-content h-auto resize-none py-1.5';

export function AgentForm({ agent, inForce, onChange }: Props): ReactNode {
  const models = useRequest('models.list', {}).value?.map(({ ref }) => ref) ?? [];
  return (
    <div className="flex flex-col gap-3.5 overflow-y-auto px-5 py-4 *:flex-none">
      <div className="grid grid-cols-[1fr_9rem] gap-3">
        <InputField label="Name" spellCheck={false} value={agent.name} onChange={(name) => onChange({ name })} />
        <InputField
          label="Colour"
          placeholder="blue or #3366cc"
          value={agent.color ?? ''}
          onChange={(text) => onChange({ color: text || null })}
        />
      </div>
      <Field label="Description">
        <textarea
          className={GROWING}
          aria-label="Description"
          placeholder="When the main agent should choose this one"
          value={agent.description}
          onChange={({ target }) => onChange({ description: target.value })}
        />
      </Field>
      <Field label="Prompt">
        <textarea
          className={`${GROWING} max-h-[45vh] min-h-28`}
          aria-label="Prompt"
          placeholder="Who it is, how it works, and what it reports"
          value={agent.prompt}
          onChange={({ target }) => onChange({ prompt: target.value })}
        />
      </Field>
      <ToolsField tools={agent.tools} inForce={inForce} onChange={(tools) => onChange({ tools })} />
      <ListField
        label="Skills that it starts with"
        placeholder="None"
        items={agent.skills ?? []}
        onChange={(skills) => onChange({ skills })}
      />
      <div className="grid grid-cols-2 gap-3">
        <ListField
          label="Models, best first"
          placeholder="Inherit"
          offers={['low', 'med', 'high', ...models]}
          items={agent.models}
          onChange={(models) => onChange({ models })}
        />
        <ListField
          label="Denied tools"
          placeholder="None"
          items={agent.disallowedTools}
          onChange={(disallowedTools) => onChange({ disallowedTools })}
        />
      </div>
      <div className="grid grid-cols-3 gap-3">
        <Field label="Thinking">
          <select
            className="field"
            value={agent.thinking ?? ''}
            onChange={({ target }) => onChange({ thinking: thinkingSchema.safeParse(target.value).data ?? null })}
          >
            <option value="">Inherit</option>
            {thinkingSchema.options.map((level) => (
              <option key={level}>{level}</option>
            ))}
          </select>
        </Field>
        <LimitField label="Most steps" value={agent.maxSteps} onChange={(maxSteps) => onChange({ maxSteps })} />
        <LimitField
          label="Most seconds"
          decimal
          value={agent.timeoutSeconds}
          onChange={(timeoutSeconds) => onChange({ timeoutSeconds })}
        />
      </div>
    </div>
  );
}

interface ListProps {
  label: string;
  placeholder: string;
  offers?: readonly string[];
  items: string[];
  onChange: (items: string[]) => void;
}

function ListField({ label, placeholder, offers = [], items, onChange }: ListProps): ReactNode {
  const id = useId();
  // The box keeps the typed text while it means the same list. Otherwise a comma would vanish as it was typed.
  const [typed, setTyped] = useState('');
  return (
    <Field label={label}>
      <input
        className={CODE_FIELD}
        list={offers.length ? id : undefined}
        placeholder={placeholder}
        spellCheck={false}
        value={itemsIn(typed).join() === items.join() ? typed : items.join(', ')}
        onChange={({ target }) => {
          setTyped(target.value);
          onChange(itemsIn(target.value));
        }}
      />
      <datalist id={id}>
        {offers.map((offer) => (
          <option key={offer} value={offer} aria-label={offer} />
        ))}
      </datalist>
    </Field>
  );
}

function itemsIn(text: string): string[] {
  return text
    .split(',')
    .map((item) => item.trim())
    .filter(Boolean);
}

function LimitField(props: {
  label: string;
  decimal?: boolean;
  value: number | null;
  onChange: (value: number | null) => void;
}): ReactNode {
  const { label, decimal, value, onChange } = props;
  // The box keeps the typed text until it loses the focus, even while that text is not yet a number.
  const [typed, setTyped] = useState<string | null>(null);
  const reading = typed === null ? null : readNumber(typed, { decimal, optional: true });
  const error = reading && 'error' in reading ? reading.error : null;
  return (
    <div>
      <InputField
        label={label}
        inputMode={decimal ? 'decimal' : 'numeric'}
        className="field tabular-nums"
        placeholder="As in Settings"
        aria-invalid={error !== null}
        value={typed ?? value ?? ''}
        onBlur={() => error ?? setTyped(null)}
        onChange={(text) => {
          setTyped(text);
          const read = readNumber(text, { decimal, optional: true });
          if ('value' in read) onChange(read.value);
        }}
      />
      {error && (
        <p ref={reveal} role="alert" className="mt-1 text-xs text-bad">
          {error}
        </p>
      )}
    </div>
  );
}

/** The limit fields are the last in the form, so an error below them may be out of sight. */
function reveal(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: 'nearest' });
}
