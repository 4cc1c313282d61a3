import type { Client, Prompt as ListedPrompt, RequestOptions } from '@modelcontextprotocol/client';
import { z } from 'zod';
import { logSwallowed } from '../../common/diagnostics';

const MAX_PAGES = 100;

const optionalText = z.string().optional().catch(undefined);
const toolSchema = z.object({
  name: z.string().min(1),
  title: optionalText,
  description: optionalText,
  inputSchema: z.record(z.string(), z.unknown()).catch({}),
  annotations: z.object({ readOnlyHint: z.unknown() }).partial().optional().catch(undefined),
  execution: z.object({ taskSupport: optionalText }).optional().catch(undefined),
});
const pageSchema = z.object({ tools: z.array(z.unknown()), nextCursor: optionalText });

/** `resources` marks the two tools that Muster itself answers, from the server's resources. */
export type ListedTool = z.infer<typeof toolSchema> & { resources?: 'list' | 'read' };

/** Everything that a server says it offers. */
export interface Listing {
  tools: ListedTool[];
  prompts: ListedPrompt[];
  instructions: string;
}

export async function listingOf(client: Client, limits: RequestOptions): Promise<Listing> {
  const tools = await toolsOf(client, limits);
  // Many servers declare prompts and then refuse to list them, which must not cost their tools.
  const listed = await client
    .listPrompts(undefined, limits)
    .catch((error: unknown) => logSwallowed("listing an MCP server's prompts", error));
  return { tools, prompts: listed?.prompts ?? [], instructions: client.getInstructions()?.trim() ?? '' };
}

/** Lists the tools page by page. The library's own listing refuses them all if it dislikes one tool's schema. */
export async function toolsOf(client: Client, limits: RequestOptions): Promise<ListedTool[]> {
  const has = client.getServerCapabilities() ?? {};
  const tools: ListedTool[] = [];
  let cursor: string | undefined;
  for (let pages = 0; has.tools && pages < MAX_PAGES; pages++) {
    const page = await client.request({ method: 'tools/list', params: cursor ? { cursor } : {} }, pageSchema, limits);
    tools.push(...page.tools.flatMap((tool) => toolSchema.safeParse(tool).data ?? []));
    if (!page.nextCursor || page.nextCursor === cursor) break;
    cursor = page.nextCursor;
  }
  return has.resources ? [...tools, ...resourceTools(tools)] : tools;
}

/** Offers a server's resources as two more of its tools, so that rights and the choice of tools cover them. */
function resourceTools(own: readonly ListedTool[]): ListedTool[] {
  const free = (name: string): string => (own.some((tool) => tool.name === name) ? free(`mcp_${name}`) : name);
  const annotations = { readOnlyHint: true };
  return [
    {
      name: free('list_resources'),
      description: "Lists this server's resources, such as documents and records, and the templates of their URIs.",
      inputSchema: { properties: { query: { type: 'string', description: 'Only those that have all these words.' } } },
      annotations,
      resources: 'list',
    },
    {
      name: free('read_resource'),
      description: "Reads one of this server's resources, by a URI from its list, from a template or from a result.",
      inputSchema: { properties: { uri: { type: 'string' } }, required: ['uri'] },
      annotations,
      resources: 'read',
    },
  ];
}
