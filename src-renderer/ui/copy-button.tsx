import { Check, Copy } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { act } from '../app/bridge';
import { IconButton } from './button';

export function CopyButton({ text, label }: { text: string; label: string }): ReactNode {
  const [copied, setCopied] = useState(false);
  return (
    <IconButton
      data-repeatable
      icon={copied ? Check : Copy}
      label={copied ? 'Copied' : label}
      onClick={async () => setCopied((await act('app.copy', { text })).ok)}
      onBlur={() => setCopied(false)}
      onPointerLeave={() => setCopied(false)}
    />
  );
}
