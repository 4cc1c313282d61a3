import { Check, History, MessageSquare, Pencil, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { type Comment, type Finding, placeName } from '../../../src-shared/comments';
import type { Anchor } from '../../../src-shared/log/comments';
import { here } from '../../app/app-store';
import { Button, IconButton } from '../../ui/button';
import { CodeSpans } from '../../ui/code-spans';
import { CommentBox } from './comment-box';
import { closeDraft, startEdit, useDrafts } from './drafts';
import { changeNotes, useNotes } from './notes-store';
import type { Placement } from './places';
import { useRecipientName } from './recipient';
import { SeverityMark } from './severity-mark';
import { usePlacements } from './use-line-places';

const CARD = 'rounded-lg border border-edge bg-raised pb-2 shadow-xs';

/** Draws a comment, a finding or an open box under its lines in the diff. At the top of a file it quotes them. */
export function LineNote({ id, isAtTop = false }: { id: string; isAtTop?: boolean }): ReactNode {
  const placement = usePlacements((placements) => placements[id]);
  return (
    // A container takes no width from its content, so a long name cannot widen a column of a side-by-side diff.
    <div className="@container max-w-2xl px-2 py-1.5">
      <NoteCard id={id} placement={placement && isAtTop ? { ...placement, line: 0 } : placement} />
    </div>
  );
}

/** Without a `placement` the note is away from its diff, so it names its file and quotes its lines. */
export function NoteCard({ id, placement, onShow }: { id: string } & Omit<Shown, 'where'>): ReactNode {
  const draft = useDrafts((drafts) => drafts[id]);
  const comment = useNotes(({ comments }) => comments.find((each) => each.id === id));
  const finding = useNotes(({ findings }) => findings.find((each) => each.id === id));
  const anchor = comment ?? finding ?? draft?.anchor;
  if (!anchor) return null;
  const shown = { placement, onShow, where: whereOf(anchor, placement) };
  if (draft && !comment?.isSent) return <CommentBox draft={draft} where={shown.where} />;
  if (comment) return <CommentCard comment={comment} {...shown} />;
  return finding && <FindingCard finding={finding} {...shown} />;
}

interface Shown {
  where: string;
  placement?: Placement | undefined;
  /** This is set in the list of comments, whose headings name the agents. */
  onShow?: (() => void) | undefined;
}

function whereOf(anchor: Anchor, placement: Placement | undefined): string {
  if (!placement) return placeName(anchor) || 'the change';
  const range = placement.range ?? anchor.lines;
  if (!range) return 'this file';
  const lines = range.end > range.start ? `lines ${range.start}–${range.end}` : `line ${range.start}`;
  const side = placement.range ? placement.side : anchor.lines?.side;
  return side === 'old' ? `old ${lines}` : lines;
}

function CommentCard({ comment, ...shown }: { comment: Comment } & Shown): ReactNode {
  const { id, isSent, to } = comment;
  const name = useRecipientName(to);
  const remove = (): Promise<unknown> => {
    closeDraft(id);
    return changeNotes('comments.remove', { ...here(), commentId: id });
  };
  return (
    <article aria-label={`Comment on ${shown.where}`} className={CARD}>
      <header className="flex h-8 items-center gap-1.5 pr-1 pl-3 text-xs text-muted">
        {isSent ? <Check className="text-good" /> : <MessageSquare className="text-accent" />}
        {!shown.onShow && (
          <span className="min-w-12 truncate" title={name}>
            {isSent ? 'Sent to' : 'Unsent, for'} <span className="font-medium text-ink">{name}</span>
          </span>
        )}
        <Where {...shown} />
        {isSent ? (
          <Button variant="quiet" title="Take this comment off the diff" onClick={remove}>
            Resolve
          </Button>
        ) : (
          <span className="flex">
            <IconButton icon={Pencil} label="Edit comment" onClick={() => startEdit(comment)} />
            <IconButton icon={Trash2} label="Delete comment" data-acts-on={id} onClick={remove} />
          </span>
        )}
      </header>
      <Body note={comment} placement={shown.placement} />
    </article>
  );
}

function FindingCard({ finding, ...shown }: { finding: Finding } & Shown): ReactNode {
  const { id, severity, lines, namedLine } = finding;
  const request = { ...here(), findingId: id };
  return (
    <article aria-label={`Finding on ${shown.where}`} className={CARD}>
      <header className="flex h-8 items-center gap-1.5 px-3 text-xs text-muted">
        <SeverityMark severity={severity} />
        <span className="shrink-0">Reviewer</span>
        <Where {...shown} />
      </header>
      <Body note={finding} placement={shown.placement} />
      <div className="flex flex-wrap items-center gap-1.5 px-3 pt-2">
        <Button data-acts-on={id} onClick={() => changeNotes('comments.take', request)}>
          Add to comments
        </Button>
        <Button variant="quiet" data-acts-on={id} onClick={() => changeNotes('comments.dismiss', request)}>
          Dismiss
        </Button>
        {!lines && namedLine !== null && (
          <span className="text-xs text-muted">It named line {namedLine}, which was not found.</span>
        )}
      </div>
    </article>
  );
}

function Where({ where, placement, onShow }: Shown): ReactNode {
  return (
    <span className="mr-auto flex min-w-0 items-center gap-1.5">
      {onShow ? (
        <button
          type="button"
          title="Show in the diff"
          className="truncate text-accent hover:underline"
          onClick={onShow}
        >
          {where}
        </button>
      ) : (
        <span className={`truncate ${placement?.line ? '@max-xs:hidden' : ''}`}>{where}</span>
      )}
      {placement?.isOutdated && (
        <span
          title="These lines have changed since"
          className="flex shrink-0 items-center gap-1 rounded-full bg-warn-wash px-1.5 py-0.5 font-medium text-warn"
        >
          <History />
          Outdated
        </span>
      )}
    </span>
  );
}

function Body({ note, placement }: { note: Comment | Finding; placement: Placement | undefined }): ReactNode {
  return (
    <>
      {note.quote && !placement?.line && (
        <pre className="mx-3 mb-1.5 line-clamp-6 rounded-md bg-sunken px-2 font-mono text-xs/5 wrap-anywhere whitespace-pre-wrap text-muted">
          {note.quote}
        </pre>
      )}
      <p className="px-3 wrap-anywhere whitespace-pre-wrap">
        {'severity' in note ? <CodeSpans text={note.text} /> : note.text}
      </p>
    </>
  );
}
