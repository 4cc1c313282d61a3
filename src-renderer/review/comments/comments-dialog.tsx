import { MessageSquare, Send } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useShallow } from 'zustand/react/shallow';
import type { Comment, Refusal } from '../../../src-shared/comments';
import { plural } from '../../../src-shared/text';
import { here } from '../../app/app-store';
import { Button } from '../../ui/button';
import { EmptyState } from '../../ui/empty-state';
import { Modal } from '../../ui/modal';
import { Notice } from '../../ui/notice';
import { useKeys } from '../screen/keys';
import { openReview, useReview } from '../screen/review-store';
import type { ShownChange } from '../screen/shown';
import { ReviewAllButton } from './agent-review';
import { draftsIn, useDrafts } from './drafts';
import { NoteCard } from './note';
import { changeNotes, useFreshNotes, useNotes } from './notes-store';
import type { Note } from './places';
import { useRecipientName } from './recipient';

interface Props {
  changes: readonly ShownChange[];
}

export function CommentsToolbar({ changes }: Props): ReactNode {
  useFreshNotes();
  const [isOpen, setIsOpen] = useState(false);
  const unsent = useNotes(({ comments }) => comments.filter(({ isSent }) => !isSent).length);
  useKeys({ comments: () => setIsOpen(true) });
  return (
    <>
      <ReviewAllButton changes={changes} />
      <Button
        icon={MessageSquare}
        variant={unsent ? 'primary' : 'plain'}
        aria-label={unsent ? `Comments, ${unsent} unsent` : 'Comments'}
        onClick={() => setIsOpen(true)}
      >
        {unsent ? `${unsent} unsent` : 'Comments'}
      </Button>
      {isOpen && <CommentsDialog changes={changes} onClose={() => setIsOpen(false)} />}
    </>
  );
}

/** Lists the unsent comments by the agent that they go to, and below them the findings that wait for a decision. */
function CommentsDialog({ changes, onClose }: Props & { onClose: () => void }): ReactNode {
  const { comments, findings } = useNotes((notes) => notes);
  const drafts = useDrafts(useShallow((all) => draftsIn(all, here().conversationId).filter(({ text }) => text.trim())));
  const [refusals, setRefusals] = useState<Refusal[]>([]);
  const unsent = comments.filter(({ isSent }) => !isSent);
  const groups = [...Map.groupBy(unsent, ({ to }) => to)];
  const unfinished = drafts.filter(({ anchor }) => !comments.some(({ id }) => id === anchor.id));
  const isEditing = drafts.some(({ anchor }) => unsent.some(({ id }) => id === anchor.id));

  async function send(): Promise<void> {
    const sent = await changeNotes('comments.send', here());
    if (!sent.ok) return;
    if (sent.value.length === 0) onClose();
    setRefusals(sent.value);
  }

  const card = ({ id, changeId, path, lines }: Note): ReactNode => {
    const show = (): void => {
      const { scope } = useReview.getState();
      const isListed = scope && changes.some((change) => change.id === changeId);
      onClose();
      openReview(isListed ? scope : { kind: 'conversation' }, { changeId, path, side: lines?.side, line: lines?.end });
    };
    return <NoteCard key={id} id={id} onShow={show} />;
  };

  return (
    <Modal title="Comments" onClose={onClose} className="w-2xl">
      <div className="flex min-h-40 flex-col gap-4 overflow-y-auto px-5 py-4">
        {groups.length + findings.length + unfinished.length === 0 && (
          <EmptyState icon={MessageSquare} title="No comments to send">
            Click the + beside a line of a diff, or press C on it. Each comment goes to the agent that wrote the line.
          </EmptyState>
        )}
        {groups.map(([to, own]) => (
          <Recipient key={to} to={to} comments={own} refusal={refusals.find((refusal) => refusal.to === to)}>
            {own.map(card)}
          </Recipient>
        ))}
        {unfinished.length > 0 && (
          <Group title="Not finished, so not sent">{unfinished.map(({ anchor }) => card(anchor))}</Group>
        )}
        {findings.length > 0 && <Group title="Findings, sent only if you add them">{findings.map(card)}</Group>}
      </div>
      <div className="flex shrink-0 items-center gap-3 border-t px-5 py-3">
        <p className="mr-auto text-muted">
          {isEditing
            ? 'Save or cancel your edit first.'
            : unsent.length > 0 && `${plural(unsent.length, 'comment')} for ${plural(groups.length, 'agent')}`}
        </p>
        <Button
          large
          autoFocus
          variant="primary"
          icon={Send}
          disabled={unsent.length === 0 || isEditing}
          onClick={send}
        >
          Send comments
        </Button>
      </div>
    </Modal>
  );
}

function Group({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <section aria-label={title} className="flex flex-col gap-1.5">
      <h3 className="caption truncate">{title}</h3>
      {children}
    </section>
  );
}

interface RecipientProps {
  to: string | null;
  comments: readonly Comment[];
  refusal: Refusal | undefined;
  children: ReactNode;
}

function Recipient({ to, comments, refusal, children }: RecipientProps): ReactNode {
  async function giveToMain(): Promise<void> {
    for (const { id } of comments) await changeNotes('comments.edit', { ...here(), commentId: id, to: null });
  }
  return (
    <Group title={`To ${useRecipientName(to)}`}>
      {refusal && (
        <Notice tone="bad" actions={to !== null && <Button onClick={giveToMain}>Address to the main agent</Button>}>
          Not sent. {refusal.problem.message}
        </Notice>
      )}
      {children}
    </Group>
  );
}
