import { Plus, X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ProviderForm } from '../../src-shared/settings/provider-form';
import { Button, IconButton } from '../ui/button';
import { TextField } from './provider-fields';

type Rows = ProviderForm['headers'];

const SOUNDS_SECRET = /auth|key|token|secret|password|cookie/i;
/** A value that names a variable is never a secret: the keychain would store the name, and never read the variable. */
const NAMES_VARIABLE = /^\s*([a-z]+ )?\$\{(?!keychain\})(env:)?\w+\}\s*$/i;

interface Props {
  rows: Rows;
  /** The headers that are saved in the settings. */
  saved: Rows;
  onChange: (rows: Rows) => void;
}

export function HeaderRows({ rows, saved, onChange }: Props): ReactNode {
  return (
    <>
      {rows.map((row, index) => {
        const change = (edits: Partial<Rows[number]>): void => {
          const next = { ...row, ...edits };
          onChange(rows.with(index, { ...next, secret: next.secret && !NAMES_VARIABLE.test(next.value) }));
        };
        const isHeld = saved.some(({ name, secret }) => secret && name === row.name);
        return (
          <div key={index} role="group" aria-label={`Header ${index + 1}`} className="flex items-end gap-3">
            <TextField
              label="Header"
              placeholder="x-team"
              autoFocus={row.name === ''}
              value={row.name}
              onChange={(name) => change({ name, secret: row.secret || SOUNDS_SECRET.test(name) })}
            />
            <TextField
              label="Value"
              secret={row.secret}
              placeholder={row.secret && isHeld ? 'Unchanged' : ''}
              value={row.value}
              onChange={(value) => change({ value })}
            />
            <label className="flex h-8 items-center gap-1.5 text-xs">
              <input
                type="checkbox"
                checked={row.secret}
                onChange={({ target }) => change({ secret: target.checked })}
                className="accent-accent-fill"
              />
              Secret
            </label>
            <IconButton
              large
              icon={X}
              label={`Remove ${row.name || 'header'}`}
              onClick={() => onChange(rows.toSpliced(index, 1))}
            />
          </div>
        );
      })}
      <div className="flex items-center gap-3">
        <Button icon={Plus} onClick={() => onChange([...rows, { name: '', value: '', secret: false }])}>
          Add header
        </Button>
        <p className="text-xs text-muted">Sent only to this provider. A secret stays out of settings.json.</p>
      </div>
    </>
  );
}
