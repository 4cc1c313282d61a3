import { z } from 'zod';
import type { Tool } from '../tool';
import type { Offer } from './offers';
import type { Server } from './server';

const argumentsSchema = z.record(z.string(), z.unknown()).catch({});

interface ToolOptions {
  asks: boolean;
  /** The digest of a project's entry. "Always allow" holds for that entry alone, not for another of the same name. */
  digest: string | undefined;
}

/** Makes a tool that leaves the check of its arguments to the server, which alone knows what its schema means. */
export function toolOf(server: Server, offer: Offer, { asks, digest }: ToolOptions): Tool {
  const { fullName, description, parameters, ownNames, readOnly } = offer;
  return {
    name: fullName,
    description,
    parameters,
    concurrent: readOnly,
    async call(given, context) {
      const named = Object.entries(argumentsSchema.parse(given));
      const args = Object.fromEntries(named.map(([name, value]) => [ownNames.get(name) ?? name, value]));
      if (asks && !readOnly) {
        const shown = Object.keys(args).length > 0 ? `\n${JSON.stringify(args, null, 2)}` : '';
        const scope = digest ? `${fullName}@${digest.slice(0, 24)}` : fullName;
        await context.approve({ kind: 'mcp', subject: fullName + shown, scope });
      }
      return server.call(offer, args, context.signal);
    },
  };
}
