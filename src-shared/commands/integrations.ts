import { z } from 'zod';
import type { McpDependents, McpServerInfo } from '../settings/mcp';
import type { KeyPlace } from '../settings/models';
import { command, none, text } from './command';

const ofOwnServer = z.object({ key: z.string() });
const ofServer = ofOwnServer.extend({
  /** The project that is open, if any. */
  project: z.string().nullish(),
  /** Whether the key belongs to a server in that project's files, and not to one in the settings. */
  ofProject: z.boolean().optional(),
});
export type ServerRef = z.infer<typeof ofServer>;

const unprotected = z.boolean();

const serverFormSchema = z.object({
  /** The key of the server that is being edited, or null for a new one. */
  key: z.string().nullable(),
  name: text,
  target: z.union([z.object({ command: text, args: z.array(z.string()) }), z.object({ url: text })]),
  /** Variables for a command, and headers for an address. A null value keeps the one that is saved. */
  secrets: z.array(z.object({ name: text, value: z.string().nullable() })),
  /** The client for a service that does not register clients by itself. A null secret keeps the saved one. */
  client: z
    .object({
      id: z.string().trim(),
      secret: z.string().nullable(),
      port: z.int('expected a port from 1 to 65535').min(1).max(65_535).nullable(),
    })
    .optional(),
  unprotected,
});
export type ServerForm = z.infer<typeof serverFormSchema>;

const searchFormSchema = z.object({
  service: z.enum(['brave', 'tavily', 'searxng']),
  /** An empty key keeps the saved key, or the one in the environment. */
  key: z.string().trim(),
  url: z.url({ protocol: /^https?$/, error: 'expected an address that begins with http:// or https://' }).nullable(),
  unprotected,
});
export type SearchForm = z.infer<typeof searchFormSchema>;

export interface SearchStatus {
  /** The service in use, or null when there is none. */
  service: { id: SearchForm['service']; name: string } | null;
  /** Where the key that was entered in the window is kept. */
  key: KeyPlace | null;
}

export const integrationCommands = {
  /** Returns the user's own servers, and then those of the project's files. */
  'mcp.list': command<McpServerInfo[]>()(z.object({ project: z.string().nullish() })),
  'mcp.save': command()(serverFormSchema),
  /** Adds every server in another product's configuration, or none. */
  'mcp.paste': command()(z.object({ json: text, unprotected })),
  'mcp.switch': command()(ofServer.extend({ option: z.enum(['disabled', 'allowSubagentWrites']), on: z.boolean() })),
  /** Connects afresh. The outcome shows in the server's state. */
  'mcp.test': command()(ofServer),
  'mcp.dependents': command<McpDependents>()(ofOwnServer),
  'mcp.remove': command()(ofOwnServer),
  /** Null gives agents all the server's tools, including those that it adds later. */
  'mcp.chooseTools': command()(ofServer.extend({ tools: z.array(z.string()).nullable() })),
  /** An empty value keeps the one that is saved. */
  'mcp.enterInputs': command()(ofServer.extend({ inputs: z.record(z.string(), z.string()), unprotected })),
  /** `digest` identifies the entry that the user was shown. */
  'mcp.approve': command()(ofOwnServer.extend({ project: z.string(), digest: z.string(), approved: z.boolean() })),
  /** Returns when the browser has come back, or the sign-in is cancelled. */
  'mcp.signIn': command()(ofServer.extend({ unprotected })),
  'mcp.cancelSignIn': command()(ofServer),
  'mcp.signOut': command()(ofServer),

  'search.status': command<SearchStatus>()(none),
  /** Makes a search first, and saves only what works. */
  'search.save': command()(searchFormSchema),
  'search.test': command()(none),
  'search.remove': command()(none),
};
