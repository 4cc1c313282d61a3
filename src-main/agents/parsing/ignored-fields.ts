import { listSome } from '../../../src-shared/text';
import { fold } from './field-names';
import type { Entry } from './header';
import type { Reading } from './reading';
import { mapOf } from './values';

/** Without these fields an agent does less, or is less restricted, than its author meant. */
const CHANGES_BEHAVIOUR = new Set(['hooks', 'memory', 'policy', 'initialprompt']);
/** Other products' fields that only label an agent, place it in a window or tune its sampling. */
const HARMLESS = new Set(
  `argumenthint userinvocable userinvokable handoffs target metadata hidden displayname background isbackground isolation
  temperature topp version author tags category`.split(/\s+/),
);
/** `parse.ts` reads these. They are not among the known fields, since such common words would end a description. */
const READ_ELSEWHERE = new Set(['mode', 'infer']);

export function reportIgnored(entries: readonly Entry[], { dialect, warn, note }: Reading): void {
  const quiet: string[] = [];
  for (const { key, value } of entries) {
    const name = fold(key);
    if (READ_ELSEWHERE.has(name)) continue;
    if (name === 'mcpservers') warn(serversNotStarted(serversIn(value)));
    else if (CHANGES_BEHAVIOUR.has(name) || (dialect === 'muster' && !HARMLESS.has(name)))
      warn(`Muster ignores the field "${key}".`);
    else quiet.push(key);
  }
  if (quiet.length > 0) note(`Muster does not use ${listSome(quiet)}.`);
}

export function serversNotStarted(servers: readonly string[]): string {
  return `Muster starts no MCP server from an agent's file. Add ${listSome(servers) || 'each'} in Settings, under the same name.`;
}

/** Copilot has a map of servers, and Claude Code a list of names and such maps. */
function serversIn(value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap(serversIn);
  return typeof value === 'string' ? [value] : [...(mapOf(value)?.keys() ?? [])].map(String);
}
