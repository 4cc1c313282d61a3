import type { ReactNode } from 'react';
import { useApp } from '../../app/app-store';

interface Props {
  /** The name for the secret, such as "the key". */
  what: string;
  checked: boolean;
  onChange: (checked: boolean) => void;
}

/** Offers to store a secret unprotected. The choice shows only on a computer that has no keychain. */
export function UnprotectedChoice({ what, checked, onChange }: Props): ReactNode {
  if (useApp((state) => state.keychain)) return null;
  return (
    <label className="flex items-start gap-2 text-xs text-muted">
      <input
        type="checkbox"
        checked={checked}
        onChange={({ target }) => onChange(target.checked)}
        className="mt-px accent-accent-fill"
      />
      <span>
        <span className="block text-ink">Store {what} unprotected</span>
        This computer has no keyring, so Muster otherwise forgets {what} when it quits.
      </span>
    </label>
  );
}
