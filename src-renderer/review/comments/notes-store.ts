import { useEffect } from 'react';
import { create } from 'zustand';
import type { Notes } from '../../../src-shared/comments';
import type { CommandName, Request, Response, Result } from '../../../src-shared/ipc';
import type { Reviewed } from '../../../src-shared/log/comments';
import { here, useApp } from '../../app/app-store';
import { act } from '../../app/bridge';
import { useTranscript } from '../../conversation/conversation-store';
import type { ShownChange } from '../screen/shown';

const NONE: Notes = { comments: [], findings: [], reviews: [] };

const useStore = create<{ conversationId: string | null; notes: Notes }>(() => ({ conversationId: null, notes: NONE }));

/** Selects from the open conversation's comments and findings. */
export function useNotes<Part>(select: (notes: Notes) => Part): Part {
  const openId = useApp((state) => state.openId);
  return useStore(({ conversationId, notes }) => select(conversationId === openId ? notes : NONE));
}

let asked = 0;
let answered = 0;

async function refresh(): Promise<void> {
  const request = here();
  const number = ++asked;
  const listed = await act('comments.list', request);
  if (!listed.ok || number < answered) return;
  answered = number;
  useStore.setState({ ...request, notes: listed.value });
}

/** Calls a command that changes the notes, and resolves once the page has the new ones. */
export async function changeNotes<Name extends CommandName>(
  name: Name,
  request: Request<Name>,
): Promise<Result<Response<Name>>> {
  const result = await act(name, request);
  await refresh();
  return result;
}

/** Keeps the notes in step with the log, for as long as the component is mounted. */
export function useFreshNotes(): void {
  const openId = useApp((state) => state.openId);
  const version = useTranscript(({ notesSeq }) => notesSeq);
  useEffect(() => void refresh(), [openId, version]);
}

export function asReviewed({ id, run, work }: ShownChange): Reviewed {
  return { id, runId: run?.id ?? null, work };
}
