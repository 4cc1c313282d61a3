import type { EventOf } from '../../src-shared/events';
import type { Message } from '../../src-shared/messages';
import { cutMiddle } from '../../src-shared/text';
import { outputPath } from '../tools/saved-output';

/** More than this is left for `read_file` to page through. */
const INLINE = 20_000;

/** A logged message as a model reads it, with what was attached to it. */
export function messageFor(
  { text, attachments = [] }: EventOf<'message'>,
  contentOf: (id: string) => string | null,
): Message {
  const parts = text ? [text] : [];
  const images: { mimeType: string; data: string }[] = [];
  for (const { id, name, mimeType, path } of attachments) {
    const content = contentOf(id) ?? '';
    const about = `name=${JSON.stringify(name)}${path ? ` path=${JSON.stringify(path)}` : ''}`;
    if (mimeType.startsWith('image/')) {
      images.push({ mimeType, data: content });
      parts.push(`<attached-image ${about} />`);
    } else {
      const shown = cutMiddle(content, INLINE, `read_file "${outputPath(id)}" has it all`).replaceAll(
        '</attached-file',
        '<\\/attached-file',
      );
      parts.push(`<attached-file ${about} readAs="${outputPath(id)}">\n${shown}\n</attached-file>`);
    }
  }
  return { role: 'user', text: parts.join('\n\n'), ...(images.length ? { images } : {}) };
}
