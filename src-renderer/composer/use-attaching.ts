import { type ClipboardEvent, useEffect, useEffectEvent, useState } from 'react';
import type { ConversationEntry } from '../../src-shared/conversations';
import { MAX_ATTACHMENTS } from '../../src-shared/message-limits';
import { messageOf } from '../../src-shared/problem';
import { listSome } from '../../src-shared/text';
import { changeDraft, draftOf } from './drafts';
import { readAttachment } from './read-attachment';

interface Attaching {
  attach: (files: File[]) => void;
  paste: (event: ClipboardEvent) => void;
  /** Whether files are still being read. */
  reading: boolean;
  dragging: boolean;
}

/** Adds picked, pasted and dropped files to the draft. A drop counts anywhere in the window, and never navigates. */
export function useAttaching({ id, scratch }: ConversationEntry, refuse: (message: string | null) => void): Attaching {
  const [readings, setReadings] = useState(0);
  const [dragging, setDragging] = useState(false);

  async function addToDraft(files: File[]): Promise<void> {
    const refusals: string[] = [];
    const surplus: string[] = [];
    const full = (): boolean => draftOf(id).files.length >= MAX_ATTACHMENTS;
    for (const file of files) {
      try {
        const read = full() ? null : await readAttachment(file, scratch);
        const { files: have } = draftOf(id);
        if (!read || full()) surplus.push(file.name);
        else if (!have.some(({ name, data }) => name === read.name && data === read.data))
          changeDraft(id, { files: [...have, read] });
      } catch (error) {
        refusals.push(messageOf(error));
      }
    }
    if (surplus.length)
      refusals.push(`A message takes ${MAX_ATTACHMENTS} files, so ${listSome(surplus, 3)} must go in the next one.`);
    refuse(refusals.join('\n') || null);
  }

  function attach(files: File[]): void {
    setReadings((count) => count + 1);
    void addToDraft(files).finally(() => setReadings((count) => count - 1));
  }

  function paste(event: ClipboardEvent): void {
    const { files, types } = event.clipboardData;
    // Office programs copy a picture of the selection along with its text, and the text is what is meant.
    if (!files.length || (types.includes('text/html') && types.includes('text/plain'))) return;
    event.preventDefault();
    attach([...files]);
  }

  const onDrag = useEffectEvent((event: DragEvent) => {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    setDragging(event.type === 'dragover' || (event.type === 'dragleave' && event.relatedTarget !== null));
    if (event.type === 'drop') attach([...event.dataTransfer.files]);
  });
  useEffect(() => {
    const listening = new AbortController();
    for (const type of ['dragover', 'dragleave', 'drop'] as const)
      window.addEventListener(type, (event) => onDrag(event), { signal: listening.signal });
    return () => listening.abort();
  }, []);

  return { attach, paste, reading: readings > 0, dragging };
}
