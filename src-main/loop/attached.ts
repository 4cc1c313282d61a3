import { type Attachment, isImage } from '../../src-shared/attachments';
import type { LogEvent } from '../../src-shared/log/events';
import type { Image } from '../../src-shared/log/messages';
import { cutMiddle } from '../../src-shared/text';
import { outputPath } from '../tools/saved-output';
import type { Transcript } from './run';

/** More than this is left for `read_file` to page through. */
const INLINE = 20_000;
/** Past 20 images Anthropic takes only small ones, and base64 makes these bytes nearly the 20 MB that Google takes. */
const MAX_IMAGES = 20;
const MAX_IMAGE_TOTAL = 13 * 2 ** 20;

/** The ids of the latest images, as many as one request can hold. */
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

/** A logged message or tool result as a model reads it, with what was attached to it. */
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
