import { oneLine } from '../../../src-shared/text';

/** Makes a title of the first sentence, without Markdown. No model is asked, so a title is free and never waits. */
export function titleOf(text: string): string {
  const line = /^.*[\p{L}\p{N}].*$/mu.exec(text.slice(0, 2000))?.[0] ?? text;
  const [sentence = line] = line.replaceAll(/^[\s#>*-]+|[*`]/g, '').split(/(?<=.{20}[.?!])\s/);
  return oneLine(sentence, 60) || 'Untitled';
}
