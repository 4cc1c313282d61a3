import { type ComponentProps, type ReactNode, useEffect, useEffectEvent, useState } from 'react';
import { showProblem } from '../../app/toast-store';
import { isEnter } from '../../ui/keys';
import { useEscape } from '../../ui/use-escape';
import { type Labelled, Row } from '../layout';
import { saveSetting } from '../settings-store';
import { type NumberRule, type Reading, readNumber } from './read-number';

const PAUSE = 500;

interface Props<Value> extends Labelled {
  path: string[];
  value: Value;
  /** Whether to save at each pause in typing too. Never set it on a limit: a half-typed number would end live runs. */
  eager?: boolean;
}

/** This field uses a text box, because Chromium's number box drops a typed comma and so turns 0,50 into 50. */
export function NumberField({
  decimal,
  optional,
  least,
  most,
  ...field
}: Props<number | null> & NumberRule): ReactNode {
  const read = (text: string): Reading<number | null> => readNumber(text, { decimal, optional, least, most });
  return (
    <TypedField
      {...field}
      read={read}
      step={(text, by) => {
        const reading = read(text);
        const next = 'value' in reading ? String(Number(((reading.value ?? 0) + by).toFixed(6))) : text;
        return 'value' in read(next) ? next : text;
      }}
      input={{
        role: 'spinbutton',
        'aria-valuenow': field.value ?? undefined,
        inputMode: decimal ? 'decimal' : 'numeric',
        placeholder: optional ? 'No limit' : undefined,
        className: 'field w-28 shrink-0 tabular-nums',
      }}
    />
  );
}

interface TextProps extends Props<string | null> {
  placeholder: string;
  /** Whether typing "none" saves null, for a command whose empty box shows the placeholder "None". */
  takesNone?: boolean;
}

/** An empty box removes the setting, so that its default holds. */
export function TextField({ placeholder, takesNone, ...field }: TextProps): ReactNode {
  return (
    <TypedField
      {...field}
      read={(text) => ({ value: takesNone && /^\s*none\s*$/i.test(text) ? null : text.trim() || undefined })}
      input={{ placeholder, spellCheck: false, className: 'field w-56 shrink-0 font-mono text-xs' }}
    />
  );
}

interface TypedProps extends Props<string | number | null> {
  read: (text: string) => Reading<string | number | null | undefined>;
  /** Returns the text after the Up or Down key has changed it by `by`. */
  step?: (text: string, by: number) => string;
  input: ComponentProps<'input'>;
}

/** Saves on Enter, on leaving the box, and when the dialog closes. A value that cannot be saved is always reported. */
function TypedField({ path, value, eager, read, step, input, ...labels }: TypedProps): ReactNode {
  const [draft, setDraft] = useState<string | null>(null);
  const [error, setError] = useState<string>();
  const shown = draft ?? String(value ?? '');

  function edit(text: string): void {
    setDraft(text);
    setError(undefined);
  }

  async function save(onRefusal: (reason: string) => void = setError): Promise<void> {
    if (draft === null) return;
    const reading = read(draft);
    if ('error' in reading) return onRefusal(reading.error);
    const saved = await saveSetting(path, reading.value);
    if (saved.ok) setDraft((latest) => (latest === draft ? null : latest));
    else setError('Not saved.');
  }

  const saveLater = useEffectEvent(() => void save());
  const saveAtClose = useEffectEvent(
    () => void save((reason) => showProblem({ message: `${labels.label}: ${reason}` })),
  );
  useEffect(() => () => saveAtClose(), []);
  useEffect(() => {
    if (!eager || !draft) return undefined;
    const timer = setTimeout(() => saveLater(), PAUSE);
    return () => clearTimeout(timer);
  }, [eager, draft]);

  // The first Escape on a bad value says why, and leaves the dialog open.
  const box = useEscape<HTMLInputElement>(() => {
    if (draft === null || error !== undefined || !('error' in read(draft))) return false;
    void save();
    return true;
  });

  return (
    <Row {...labels} error={error}>
      {(control) => (
        <input
          {...control}
          {...input}
          ref={box}
          aria-invalid={error !== undefined}
          value={shown}
          onChange={({ target }) => edit(target.value)}
          onBlur={() => void save()}
          onKeyDown={(event) => {
            if (isEnter(event)) void save();
            if (!step || (event.key !== 'ArrowUp' && event.key !== 'ArrowDown')) return;
            event.preventDefault();
            edit(step(shown, event.key === 'ArrowUp' ? 1 : -1));
          }}
        />
      )}
    </Row>
  );
}
