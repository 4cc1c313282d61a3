import type { ReactNode } from 'react';
import type { SearchHit } from '../../src-shared/conversations';
import { plural } from '../../src-shared/text';
import { useApp } from '../app/app-store';
import { openConversation } from '../app/navigation';
import { useRequest } from '../app/use-request';
import { chatRows, rowKey } from '../chat/chat-rows';
import { useConversation, whenLoaded } from '../conversation/conversation-store';
import { MAIN_AGENT, showTranscript } from '../panel/panel-store';
import { openFold } from '../ui/fold';
import { revealRow } from '../ui/reveal-store';
import { useThrottled } from '../ui/use-throttled';
import { markWords } from './mark-words';
import { projectName } from './projects';

const MOST_SHOWN = 100;

/** A match that the chat does not show, such as a subagent's, opens in the log. */
async function openHit({ conversationId, seq, runId }: SearchHit): Promise<void> {
  openConversation(conversationId);
  await whenLoaded();
  if (seq === null || useApp.getState().openId !== conversationId) return;
  const { items, events } = useConversation.getState().transcript;
  const found = events.find((event) => event.seq === seq);
  // A strategy's answer is a subagent's reply, but the chat shows that reply until a retry replaces it.
  const isAnswer = (answer: string | null): boolean =>
    runId !== null && found?.type === 'reply' && found.reply.text.trim() === answer?.trim();
  const row = chatRows(items, [], null).find(
    (each) => ('seq' in each && each.seq === seq) || (each.kind === 'deliberation' && isAnswer(each.answer)),
  );
  if (row) return revealRow('Chat', rowKey(row));
  showTranscript(runId ?? MAIN_AGENT);
  openFold(`log-${seq}`);
  revealRow('Transcript', seq);
}

export function SearchResults({ query }: { query: string }): ReactNode {
  const conversations = useApp((state) => state.conversations);
  const openId = useApp((state) => state.openId);
  const asked = useThrottled(query, 150);
  const versions = conversations.map(({ title, status }) => title + status);
  const { value: hits, problem } = useRequest('archive.search', { query: asked }, versions);
  const entries = new Map(conversations.map((entry) => [entry.id, entry]));
  const more = hits && hits.length > MOST_SHOWN ? `; these are the latest ${MOST_SHOWN}` : '';
  const count = hits?.length ? plural(hits.length, 'conversation') + more : 'No conversation has all of those words.';

  return (
    <div role="group" aria-label="Search results">
      <p role="status" className="caption px-2.5 pt-3 pb-1.5">
        {problem?.message ?? (hits ? count : 'Searching…')}
      </p>
      {hits?.slice(0, MOST_SHOWN).map((hit) => {
        const entry = entries.get(hit.conversationId);
        return (
          entry && (
            <button
              key={entry.id}
              data-stop
              type="button"
              aria-current={entry.id === openId ? 'page' : undefined}
              onClick={() => void openHit(hit)}
              className="mb-px block w-full rounded-md px-2.5 py-1.5 text-left hover:bg-hover aria-[current]:bg-hover"
            >
              <span className="block truncate font-medium">
                <Marked text={entry.title} query={asked} />
              </span>
              <span className="line-clamp-3 text-xs wrap-anywhere">
                <Marked text={hit.excerpt} query={asked} />
              </span>
              <span className="block truncate text-xs text-muted">
                {projectName(entry)}
                {entry.branch && ` · ${entry.branch.name}`}
                {entry.archived && ' · archived'}
                {hit.runId && ' · from a subagent'}
              </span>
            </button>
          )
        );
      })}
    </div>
  );
}

function Marked({ text, query }: { text: string; query: string }): ReactNode {
  return markWords(text, query).map((piece, index) =>
    index % 2 ? (
      <mark key={index} className="rounded-xs bg-accent-wash font-medium text-accent">
        {piece}
      </mark>
    ) : (
      piece
    ),
  );
}
