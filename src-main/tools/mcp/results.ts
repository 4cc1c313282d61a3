import type { CallToolResult } from '@modelcontextprotocol/client';
import { messageOf } from '../../../src-shared/problem';
import { imageOf, type NamedImage } from '../files/image';

type Block = CallToolResult['content'][number];

/** A result as text and images. What is neither is named, so that the model knows that something is missing. */
export function contentOfResult({ content, structuredContent }: CallToolResult): {
  text: string;
  images: NamedImage[];
} {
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
  const parts = content.map((block) => textOfBlock(block, (data) => take(`Image ${++count}`, data)));
  const hasText = content.some(({ type }) => type === 'text');
  if (structuredContent !== undefined && !hasText) parts.push(JSON.stringify(structuredContent));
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
      const isImage = resource.mimeType?.startsWith('image/');
      return `${resource.uri}\n${isImage ? takeImage(resource.blob) : '[binary content, which cannot be shown]'}`;
    }
  }
}
