import { DefinitionError } from '../fault';
import { fold } from './field-names';
import type { FrontMatter } from './front-matter';
import { nearMiss } from './near-miss';
import { splitToolNames, toolsNamed } from './tool-names';

/**
 * Checks a header that has no `tools` field. A typo can bury that line in another field and still be valid YAML, and
 * the agent would then inherit every tool. `denyLine` is the line of a deny list, which looks the same.
 */
export function refuseStrayTools({ header, firstLine }: FrontMatter, denyLine: number | undefined): void {
  const lines = header.split('\n');
  let inBlockText = false;
  for (const [index, line] of lines.entries()) {
    if (/^\S/.test(line)) inBlockText = /^[\w-]+: +[|>]/.test(line);
    if (inBlockText || line.trimStart().startsWith('#') || firstLine + index === denyLine) continue;
    const colon = line.lastIndexOf(':');
    const key = fold((lines[index - 1] ?? '') + line.slice(0, colon)).slice(-6);
    const value = line.slice(colon + 1).trim() || (lines[index + 1] ?? '');
    const isProse = colon < 0 || /["'.]$/.test(value);
    const names = isProse ? [] : splitToolNames(value);
    const listsTools = names.length > 0 && names.every((name) => toolsNamed(name).length > 0);
    if (listsTools && [0, 1, 2].some((start) => nearMiss(key.slice(start), ['tools']))) {
      throw new DefinitionError(firstLine + index, 'These tools are not in a field. Begin a line with "tools:".');
    }
  }
}
