import { isUtf8 } from 'node:buffer';
import { isDeepStrictEqual } from 'node:util';
import type { CallToolResult } from '@modelcontextprotocol/client';
import { imageType } from '../../../src-shared/file-kinds';
import { messageOf } from '../../../src-shared/problem';
import { plural } from '../../../src-shared/text';
import { parseJson } from '../../common/parse-json';
import { imageOf, type NamedImage } from '../files/image';

type Block = CallToolResult['content'][number];

export interface Content {
  text: string;
  images: NamedImage[];
}

export function contentOfResult({ content, structuredContent }: CallToolResult): Content {
  if (structuredContent === undefined || content.some((block) => repeats(block, structuredContent)))
    return contentOf(content);
  return contentOf([...content, { type: 'text', text: JSON.stringify(structuredContent) }]);
}

/** Most servers also send their structured result as text, and Python servers wrap a plain value in `result`. */
function repeats(block: Block, structured: unknown): boolean {
  if (block.type !== 'text') return false;
  return [block.text, parseJson(block.text)].some(
    (said) => isDeepStrictEqual(said, structured) || isDeepStrictEqual({ result: said }, structured),
  );
}

/** Converts blocks to text and images. Any other block is named, so that the model knows that something is missing. */
export function contentOf(blocks: readonly Block[]): Content {
  const images: NamedImage[] = [];
  const take = (name: string, data: string): string => {
    try {
      images.push(imageOf(name, Buffer.from(data, 'base64')));
      return `[${name}]`;
    } catch (error) {
      return `[${messageOf(error)}]`;
    }
  };
  let count = 0;
  const parts = blocks.map((block) => textOfBlock(block, (data) => take(`Image ${++count}`, data)));
  return { text: parts.join('\n\n'), images };
}

function textOfBlock(block: Block, takeImage: (data: string) => string): string {
  switch (block.type) {
    case 'text':
      return block.text;
    case 'image':
      return takeImage(block.data);
    case 'audio':
      return `[${block.mimeType} content, which cannot be shown]`;
    case 'resource_link':
      return `${block.name}: ${block.uri}${block.description ? ` (${block.description})` : ''}`;
    case 'resource': {
      const { resource } = block;
      if ('text' in resource) return `${resource.uri}\n${resource.text}`;
      const bytes = Buffer.from(resource.blob, 'base64');
      if (imageType(bytes)) return `${resource.uri}\n${takeImage(resource.blob)}`;
      // Servers also send plain text as a blob.
      if (isUtf8(bytes) && !bytes.includes(0)) return `${resource.uri}\n${bytes.toString()}`;
      return `${resource.uri}\n[${resource.mimeType ?? 'binary'} content of ${plural(bytes.length, 'byte')}, which cannot be shown]`;
    }
  }
}
