import { type Client, ProtocolError, ProtocolErrorCode, type RequestOptions } from '@modelcontextprotocol/client';
import { holdsEveryWord, oneLine, plural } from '../../../src-shared/text';
import type { ToolResult } from '../tool';
import { contentOf } from './results';

const MAX_LISTED = 100;

export async function listResources(client: Client, query: unknown, limits: RequestOptions): Promise<ToolResult> {
  const [fixed, templates] = await Promise.all([
    client.listResources(undefined, limits).catch(unlessUnknown),
    client.listResourceTemplates(undefined, limits).catch(unlessUnknown),
  ]);
  const all = [
    ...(templates?.resourceTemplates ?? []).map((each) => ({ ...each, uri: `Template: ${each.uriTemplate}` })),
    ...(fixed?.resources ?? []),
  ].map(({ uri, name, title, mimeType, description = '' }) =>
    [uri, title ?? name, mimeType, oneLine(description, 200)].filter(Boolean).join(' | '),
  );
  if (all.length === 0) return { text: 'It lists no resources.' };
  const lines = all.filter((line) => typeof query !== 'string' || holdsEveryWord(line, query));
  if (lines.length === 0) return { text: `None of its ${plural(all.length, 'resource')} has all those words.` };
  const more = lines.length > MAX_LISTED ? [`[${lines.length - MAX_LISTED} more. Narrow the list with query.]`] : [];
  return { text: [...lines.slice(0, MAX_LISTED), ...more].join('\n') };
}

/** A server with resources often answers only one of the two lists. */
function unlessUnknown(error: unknown): undefined {
  if (!(error instanceof ProtocolError && error.code === ProtocolErrorCode.MethodNotFound)) throw error;
}

export async function readResource(client: Client, uri: unknown, limits: RequestOptions): Promise<ToolResult> {
  if (typeof uri !== 'string' || !uri) return { text: 'Give the "uri" of the resource.', isError: true };
  const { contents } = await client.readResource({ uri }, limits);
  if (contents.length === 0) return { text: `${uri} is empty.` };
  return contentOf(contents.map((resource) => ({ type: 'resource', resource })));
}
