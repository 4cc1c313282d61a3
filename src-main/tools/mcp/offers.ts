import { hash } from 'node:crypto';
import type { McpToolInfo } from '../../../src-shared/settings/mcp';
import { cutMiddle } from '../../../src-shared/text';
import type { ListedTool } from './listing';
import { parametersOf } from './schemas';

const MAX_NAME = 64;
const MAX_DESCRIPTION = 2000;

/** A server's tool, in the form that every provider takes. */
export interface Offer extends Omit<McpToolInfo, 'chosen'> {
  /** The name that agents use, in the form `mcp__NAME__TOOL`. */
  fullName: string;
  parameters: Record<string, unknown>;
  /** Maps each parameter that was renamed in `parameters` to the server's own name for it. */
  ownNames: Map<string, string>;
  listed: ListedTool;
}

export function offersOf(server: string, all: readonly ListedTool[]): Offer[] {
  // A tool that runs only as a background task would fail every call.
  const callable = all.filter(({ execution }) => execution?.taskSupport !== 'required');
  const tools = [...new Map(callable.map((tool) => [tool.name, tool])).values()];
  const plain = (name: string): string => `mcp__${server}__${name.replaceAll(/[^\w-]/g, '_')}`;
  const rivals = Map.groupBy(tools, ({ name }) => plain(name));
  return tools.map((listed) => {
    const { name, title, description, annotations, inputSchema } = listed;
    const wanted = plain(name);
    const isOwn = wanted === `mcp__${server}__${name}` || rivals.get(wanted)?.length === 1;
    const digest = hash('sha256', name).slice(0, 8);
    const { schema, ownNames } = parametersOf(inputSchema);
    return {
      name,
      fullName: isOwn && wanted.length <= MAX_NAME ? wanted : `${wanted.slice(0, MAX_NAME - 9)}_${digest}`,
      description: cutMiddle(description || title || name, MAX_DESCRIPTION),
      readOnly: annotations?.readOnlyHint === true,
      parameters: schema,
      ownNames,
      listed,
    };
  });
}
