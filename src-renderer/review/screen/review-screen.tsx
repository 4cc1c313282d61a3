import type { ReactNode } from 'react';
import { Modal } from '../../ui/modal';
import { closeReview, useReview } from './review-store';

export function ReviewScreen(): ReactNode {
  const scope = useReview((state) => state.scope);
  if (!scope) return null;
  return (
    <Modal
      title="Review"
      onClose={closeReview}
      className="h-screen max-h-none! w-screen max-w-none! rounded-none! border-0!"
    >
      {null}
    </Modal>
  );
}
