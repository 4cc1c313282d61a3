import type { AuthorizationServerMetadata, OAuthClientInformationMixed } from '@modelcontextprotocol/client';
import { z } from 'zod';
import { ProblemError } from '../../../../src-shared/problem';
import { parseJson } from '../../../common/parse-json';
import { isObject } from '../../../storage/json-file';
import type { ServerVault } from '../server-vault';

const grantSchema = z.object({
  /** The server's address. The tokens are never sent to another address. */
  url: z.string(),
  authorizationServer: z.string(),
  metadata: z.custom<AuthorizationServerMetadata>(isObject).optional(),
  client: z.custom<OAuthClientInformationMixed>(isObject),
  resource: z.string().optional(),
  accessToken: z.string(),
  refreshToken: z.string().optional(),
  scope: z.string().optional(),
  expiresAt: z.number().optional(),
});

/** What a sign-in gave, with all that is needed to renew it. */
export type Grant = z.infer<typeof grantSchema>;

/** Where a server's grant is kept. */
export interface Account {
  vault: ServerVault;
  name: string;
}

/** What a server said when it asked for a sign-in. */
export interface Challenge {
  resourceMetadataUrl?: URL | undefined;
  scope?: string | undefined;
}

export class SignInNeeded extends ProblemError {
  readonly challenge: Challenge;

  constructor(message: string, challenge: Challenge) {
    super(message, 'integrations');
    this.challenge = challenge;
  }
}

export function grantOf({ vault, name }: Account): Grant | null {
  return grantSchema.safeParse(parseJson(vault.get(name)?.key ?? '')).data ?? null;
}

/** A token is renewed a little early, so that it does not expire on its way. */
export function expiryOf(seconds: number | undefined): number | undefined {
  return seconds ? Date.now() + 1000 * Math.max(seconds - 60, seconds * 0.9) : undefined;
}
