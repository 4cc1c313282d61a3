import { Paperclip } from 'lucide-react';
import { type ReactNode, useRef } from 'react';
import { IconButton } from '../ui/button';

export function AttachButton({ busy, onPick }: { busy: boolean; onPick: (files: File[]) => void }): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <IconButton icon={Paperclip} label="Attach files" busy={busy} onClick={() => input.current?.click()} />
      <input
        ref={input}
        type="file"
        multiple
        hidden
        onChange={({ target }) => {
          onPick([...(target.files ?? [])]);
          // The input is cleared, because choosing the same file again would otherwise fire no change event.
          target.value = '';
        }}
      />
    </>
  );
}
