import { parseMarkdownIntoBlocks } from 'streamdown/core';

/** A piece is about as much Markdown as can be drawn without holding up a key press. */
const PIECE_LENGTH = 6000;

/** Cuts a long text between its blocks. As the text grows, only its last piece changes. */
export function splitIntoPieces(text: string): string[] {
  if (text.length <= PIECE_LENGTH) return [text];
  const pieces = [''];
  for (const block of parseMarkdownIntoBlocks(text)) {
    const last = pieces.length - 1;
    if ((pieces[last]?.length ?? 0) >= PIECE_LENGTH && block.trim()) pieces.push(block);
    else pieces[last] += block;
  }
  return pieces;
}
