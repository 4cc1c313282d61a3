import { EXTENSION } from '../names';
import type { Dialect } from '../parsing/reading';

const MARKDOWN_FIELDS = /^\s*(?:-{3}|`{3}).*\n(?<fenced>[^]*?)(?:\n(?:-{3}|`{3})|$)|^(?<top>(?:.*\n?){0,4})/;

/** Whether the product looks in sub-folders. Gemini CLI and pi read only the agents' folder itself. */
export function hasSubFolders(dialect: Dialect): boolean {
  return dialect !== 'gemini' && dialect !== 'pi';
}

/** Whether a file of this name marks its folder as a skill. No file in a skill's folder is an agent. */
export function isOtherKind(dialect: Dialect, name: string): boolean {
  return dialect !== 'muster' && name === 'SKILL.md';
}

/** Whether the product would look into a file of this name. */
export function mayBeAgent(dialect: Dialect, name: string, nested: boolean): boolean {
  switch (dialect) {
    case 'codex':
      return /\.toml$/i.test(name);
    case 'copilot':
      return (
        /\.(agent|chatmode)\.md$/i.test(name) ||
        (!nested && EXTENSION.test(name) && !/\.(prompt|instructions)\.md$/i.test(name))
      );
    case 'gemini':
      return EXTENSION.test(name) && !name.startsWith('_');
    default:
      return EXTENSION.test(name);
  }
}

/**
 * Whether a file in another product's folder is meant as an agent, and not as a document beside the agents. This looks
 * for the fields without parsing, so that an agent with a mistake in it is still reported.
 */
export function isMeantAsAgent(dialect: Dialect, path: string, text: string, nested: boolean): boolean {
  if (dialect === 'muster' || (!nested && !text.trim())) return true;
  if (dialect === 'codex') return /^[ \t"']*developer_instructions\b/m.test(text) || (!nested && !/^\s*\[/.test(text));
  if (dialect === 'copilot' && /\.(agent|chatmode)\.md$/i.test(path)) return true;
  const { fenced, top } = MARKDOWN_FIELDS.exec(text)?.groups ?? {};
  const has = (keys: string): boolean =>
    new RegExp(`(^|[{,])[ \\t]*["']?(${keys})["']?\\s*:`, 'im').test(fenced ?? top ?? '');
  // Commands and pages in a cloned collection have descriptions too. Claude Code skips them for having no name.
  if (nested && dialect === 'claude') return has('name') && has('description');
  return has('name|description|mode|model|tools|permissions?|readonly');
}

/** Whether the product refuses an agent that has no description. */
export function needsDescription(dialect: Dialect): boolean {
  return dialect === 'claude' || dialect === 'gemini' || dialect === 'pi' || dialect === 'codex';
}
