import { z } from 'zod';
import { modeSchema } from '../settings/settings';
import { command, id, none } from './command';

/** What an MCP client is told of the server. `parameters` is a JSON Schema. */
export interface Offer {
  instructions: string;
  tools: { name: string; description: string; parameters: Record<string, unknown> }[];
}

export interface CallerAnswer {
  text: string;
  isError: boolean;
}

/** Without `mode`, the settings decide. */
const place = z.object({ project: z.string(), mode: modeSchema.optional() });

/** The commands of `muster mcp`. A door serves one caller, which is the MCP client. */
export const callerCommands = {
  'caller.offer': command<Offer>()(place),
  /** The first delegation makes the caller's conversation. `key` names the call to `caller.cancel`. */
  'caller.call': command<CallerAnswer>()(
    place.extend({ key: id, caller: z.string(), name: z.string(), args: z.record(z.string(), z.unknown()) }),
  ),
  /** Says that the caller no longer waits for a call's answer. The call's runs go on. */
  'caller.cancel': command()(z.object({ key: id })),
  /** Stops the caller's runs, and resolves when their work is saved. */
  'caller.leave': command()(none),
};
