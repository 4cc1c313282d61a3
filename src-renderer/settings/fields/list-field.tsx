import { Plus, TriangleAlert, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { z } from 'zod';
import { call } from '../../app/bridge';
import { Button, IconButton } from '../../ui/button';
import { isEnter } from '../../ui/keys';
import { useEscape } from '../../ui/use-escape';
import { type Labelled, Row } from '../layout';
import { saveSetting } from '../settings-store';

interface Props extends Labelled {
  path: string[];
  values: string[];
  /** The schema that each entry must satisfy. */
  schema: z.ZodType<string>;
  placeholder: string;
  /** Suggested entries, which the user can add with one click. */
  offers?: readonly string[];
  /** Maps each entry that has no effect to the reason. */
  ineffective?: Record<string, string>;
}

/** Edits a setting that is a list of short texts. An entry that is refused stays in the box, beside the reason. */
export function ListField({
  path,
  values,
  schema,
  placeholder,
  offers = [],
  ineffective,
  ...labels
}: Props): ReactNode {
  const [draft, setDraft] = useState('');
  const [error, setError] = useState<string>();
  const open = offers.filter((offer) => !values.includes(offer));
  const box = useEscape<HTMLInputElement>(() => {
    if (!draft.trim() || error !== undefined) return false;
    setError(`“${draft.trim()}” is not added yet. Press Enter to add it.`);
    return true;
  });

  async function add(): Promise<void> {
    const entry = draft.trim();
    if (!entry) return;
    const issue = schema.safeParse(entry).error?.issues[0];
    if (issue) return setError(`“${entry}” was not added: ${issue.message}`);
    const saved = await call('settings.set', { path, value: [...new Set([...values, entry])] });
    if (saved.ok) setDraft((latest) => (latest === draft ? '' : latest));
    else setError(saved.problem.message);
  }

  return (
    <div role="group" aria-label={labels.label}>
      <Row {...labels} error={error}>
        {(control) => (
          <div className="flex w-56 shrink-0 gap-1.5">
            <input
              {...control}
              ref={box}
              aria-invalid={error !== undefined}
              placeholder={placeholder}
              spellCheck={false}
              value={draft}
              onChange={({ target }) => {
                setDraft(target.value);
                setError(undefined);
              }}
              onKeyDown={(event) => isEnter(event) && void add()}
              className="field min-w-0 flex-1 font-mono text-xs"
            />
            <Button large disabled={!draft.trim()} onClick={add}>
              Add
            </Button>
          </div>
        )}
      </Row>
      {values.length > 0 && (
        <ul className="mt-2 flex flex-wrap gap-1.5">
          {values.map((value) => (
            <li key={value} className="flex min-w-0 items-center rounded-md bg-hover pl-2.5 font-mono text-xs">
              <span className="min-w-0 wrap-anywhere">{value}</span>
              <IconButton
                icon={X}
                label={`Remove ${value}`}
                onClick={() =>
                  saveSetting(
                    path,
                    values.filter((other) => other !== value),
                  )
                }
              />
            </li>
          ))}
        </ul>
      )}
      {values
        .filter((value) => ineffective?.[value])
        .map((value) => (
          <p key={value} className="mt-1.5 flex gap-1.5 text-xs text-warn">
            <TriangleAlert className="shrink-0" />
            <span className="min-w-0 wrap-anywhere">
              <code>{value}</code> has no effect. {ineffective?.[value]}
            </span>
          </p>
        ))}
      {open.length > 0 && (
        <div className="mt-2 flex flex-wrap items-center gap-1.5 text-xs text-muted">
          Hidden now:
          {open.map((offer) => (
            <Button
              key={offer}
              icon={Plus}
              aria-label={`Allow ${offer}`}
              onClick={() => saveSetting(path, [...values, offer])}
            >
              <span className="font-mono font-normal">{offer}</span>
            </Button>
          ))}
        </div>
      )}
    </div>
  );
}
