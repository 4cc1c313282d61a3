import { type Attachment, isImage } from '../../src-shared/attachments';
import type { LogEvent } from '../../src-shared/log/events';
import type { Image } from '../../src-shared/log/messages';
import { cutMiddle } from '../../src-shared/text';
import { outputPath } from '../tools/saved-output';
import type { Transcript } from './run';

/** An attached file is cut to this many characters. The model can page through the rest with `read_file`. */
const INLINE = 20_000;
/** Past 20 images Anthropic accepts only small ones. The total, as base64, stays under Google's limit of 20 MB. */
const MAX_IMAGES = 20;
const MAX_IMAGE_TOTAL = 13 * 2 ** 20;

/** Returns the ids of the latest images, as many as fit in one request. */
export function imagesToShow(events: readonly LogEvent[]): Set<string> {
  const images = events.flatMap((event) => ('attachments' in event && event.attachments) || []).filter(isImage);
  const shown = new Set<string>();
  let total = 0;
  for (const { id, size } of images.toReversed()) {
    if (shown.size === MAX_IMAGES || (total += size) > MAX_IMAGE_TOTAL) break;
    shown.add(id);
  }
  return shown;
}

/** Returns a logged message or tool result as a model reads it, together with its attachments. */
export function withAttachments(
  { text, attachments = [] }: { text: string; attachments?: Attachment[] | undefined },
  transcript: Pick<Transcript, 'savedOutput'>,
  shown: ReadonlySet<string>,
): { text: string; images?: Image[] } {
  const parts = text ? [text] : [];
  const images: Image[] = [];
  for (const attachment of attachments) {
    const { id, name, mimeType, path } = attachment;
    const about = `name=${JSON.stringify(name)}${path ? ` path=${JSON.stringify(path)}` : ''} readAs="${outputPath(id)}"`;
    if (isImage(attachment)) {
      const data = shown.has(id) ? transcript.savedOutput(id) : null;
      if (data) images.push({ mimeType, data });
      parts.push(`<attached-image ${about} />${data ? '' : ' [Not shown, to make room. read_file shows it.]'}`);
    } else {
      const hint = `read_file "${outputPath(id)}" has it all`;
      const content = cutMiddle(transcript.savedOutput(id) ?? '', INLINE, hint);
      parts.push(
        `<attached-file ${about}>\n${content.replaceAll('</attached-file', '<\\/attached-file')}\n</attached-file>`,
      );
    }
  }
  return { text: parts.join('\n\n'), ...(images.length ? { images } : {}) };
}

/** Keeps an image among the run's saved outputs, so that the log's events stay small. */
export function saveImage(
  transcript: Pick<Transcript, 'saveOutput'>,
  { name, mimeType, data }: Image & { name: string },
): Attachment {
  return { id: transcript.saveOutput(data), name, mimeType, size: Buffer.byteLength(data, 'base64') };
}
