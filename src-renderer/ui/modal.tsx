import { X } from 'lucide-react';
import { Dialog } from 'radix-ui';
import { type ReactNode, useRef, useState } from 'react';
import { Button, IconButton } from './button';
import { keepTyping } from './keep-typing';
import { offerEscape } from './use-escape';

interface ModalProps {
  title: string;
  onClose: () => void;
  children: ReactNode;
  className: string;
}

export function Modal({ title, onClose, children, className }: ModalProps): ReactNode {
  const [opener] = useState(document.activeElement);
  const content = useRef<HTMLDivElement>(null);
  return (
    <Dialog.Root open onOpenChange={onClose}>
      <Dialog.Portal>
        <Dialog.Overlay className="fixed inset-0 z-50 bg-scrim" />
        <Dialog.Content
          ref={content}
          aria-describedby={undefined}
          onEscapeKeyDown={(event) => {
            // An input method uses Escape to drop a half-typed word, and a held Escape must not close several things.
            if (event.isComposing || event.repeat || (content.current && offerEscape(content.current)))
              event.preventDefault();
          }}
          onCloseAutoFocus={(event) => {
            keepTyping(event);
            if (!event.defaultPrevented && opener instanceof HTMLElement) opener.focus();
          }}
          onInteractOutside={(event) => {
            // A click on a toast must not close the dialog. Its button may have left the page before the click arrives.
            const { target } = event;
            if (target instanceof Element && (!target.isConnected || target.closest('[aria-live]')))
              event.preventDefault();
          }}
          className={`floating fixed top-1/2 left-1/2 flex max-h-[calc(100vh-3rem)] max-w-[calc(100vw-3rem)] -translate-1/2 flex-col overflow-hidden outline-none ${className}`}
        >
          <Dialog.Title className="shrink-0 truncate border-b py-3 pr-12 pl-5 text-base font-semibold">
            {title}
          </Dialog.Title>
          {children}
          <IconButton icon={X} label="Close" className="absolute top-2.5 right-3" onClick={onClose} />
        </Dialog.Content>
      </Dialog.Portal>
    </Dialog.Root>
  );
}

interface ConfirmProps {
  title: string;
  action: string;
  onConfirm: () => Promise<unknown>;
  onClose: () => void;
  children: ReactNode;
}

export function Confirm({ title, action, onConfirm, onClose, children }: ConfirmProps): ReactNode {
  return (
    <Modal title={title} onClose={onClose} className="w-md">
      <div className="flex min-h-0 flex-col gap-3 px-5 pt-4">{children}</div>
      <div className="flex justify-end gap-2 px-5 py-4">
        <Button large autoFocus onClick={onClose}>
          Cancel
        </Button>
        <Button large variant="primary" onClick={() => onConfirm().then(onClose)}>
          {action}
        </Button>
      </div>
    </Modal>
  );
}
