import type { ComponentProps, ReactNode } from 'react';

export const CODE_FIELD = 'field font-mono text-xs';

export function Field({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <label className="flex min-w-0 flex-1 flex-col gap-1 text-xs text-muted *:text-ink">
      {label}
      {children}
    </label>
  );
}

interface InputProps extends Omit<ComponentProps<'input'>, 'onChange'> {
  label: string;
  onChange: (text: string) => void;
}

export function InputField({ label, onChange, ...input }: InputProps): ReactNode {
  return (
    <Field label={label}>
      <input className="field" {...input} onChange={({ target }) => onChange(target.value)} />
    </Field>
  );
}

interface LinesProps {
  label: string;
  placeholder: string;
  value: string;
  /** Lets the box grow further before it scrolls. */
  tall?: boolean;
  onChange: (text: string) => void;
}

/** A box for lines of code, which grows with its text. */
export function LinesField({ label, placeholder, value, tall, onChange }: LinesProps): ReactNode {
  return (
    <Field label={label}>
      <textarea
        value={value}
        placeholder={placeholder}
        spellCheck={false}
        onChange={({ target }) => onChange(target.value)}
        className={`${CODE_FIELD} h-auto! flex-none field-sizing-content resize-none py-1.5 ${tall ? 'max-h-64' : 'max-h-32'}`}
      />
    </Field>
  );
}

export function SecretField(props: InputProps): ReactNode {
  return <InputField type="password" autoComplete="off" {...props} />;
}
