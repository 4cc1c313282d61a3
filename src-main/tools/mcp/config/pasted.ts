import { parse, type ParseError } from 'jsonc-parser';
import { ProblemError } from '../../../../src-shared/problem';
import { isObject, type Json } from '../../../storage/json-file';

const WRAPPERS = ['mcpServers', 'mcp_servers', 'servers', 'mcp', 'context_servers'];

/** Returns the entries, by name, in a piece of another product's configuration. */
export function pastedEntries(text: string): Json {
  const { object = parseObject(`{${text}\n}`).object } = parseObject(text);
  if (!object)
    throw new ProblemError('That is not a JSON object. Paste the whole block, from its first { to its last }.');
  const entries = entriesIn(object);
  if (['command', 'url'].some((field) => typeof entries[field] === 'string'))
    throw new ProblemError('That server has no name. Put one before it, as in "tracker": { … }.');
  if (Object.keys(entries).length === 0) throw new ProblemError('There is no server in that text.');
  return entries;
}

/** Reads JSON with comments and trailing commas. A fault is given only by its line, as the text may hold a secret. */
export function parseObject(text: string): { object?: Json; faultyLine?: number } {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true }) ?? {};
  if (errors.length === 0 && isObject(value)) return { object: value };
  return { faultyLine: text.slice(0, errors[0]?.offset ?? 0).split('\n').length };
}

export function entriesIn(object: Json): Json {
  const inner = WRAPPERS.map((name) => object[name]).find(
    (found) => isObject(found) && !('command' in found || 'url' in found),
  );
  if (isObject(inner)) return entriesIn(inner);
  const { $schema: _schema, ...entries } = object;
  // VS Code lists here the values that it asks for.
  if (Array.isArray(entries.inputs)) delete entries.inputs;
  return entries;
}
