import type { ReactNode } from 'react';
import { Modal } from '../../ui/modal';
import { KEYS } from './keys';

export function KeysDialog({ onClose }: { onClose: () => void }): ReactNode {
  return (
    <Modal title="Keys of the review" onClose={onClose} className="w-4xl">
      <div className="grid grid-cols-3 gap-8 overflow-y-auto px-5 pt-4 pb-5">
        {Object.entries(KEYS).map(([title, keys]) => (
          <section key={title}>
            <h3 className="caption mb-1.5">{title}</h3>
            <dl>
              {[
                ...Object.values<readonly string[]>(keys),
                ...(title === 'Decide' ? [['Esc', 'Close the review']] : []),
              ].map(([key, what]) => (
                <div key={key} className="flex items-baseline justify-between gap-3 py-0.75">
                  <dt>{what}</dt>
                  <dd>
                    <kbd className="inline-block min-w-5.5 rounded border bg-sunken px-1.5 text-center font-sans text-xs leading-5 whitespace-nowrap text-muted">
                      {key}
                    </kbd>
                  </dd>
                </div>
              ))}
            </dl>
          </section>
        ))}
      </div>
    </Modal>
  );
}
