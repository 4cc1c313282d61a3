import { fromIni } from '@aws-sdk/credential-provider-ini';
import { defaultProvider } from '@aws-sdk/credential-provider-node';
import { parseKnownFiles } from '@smithy/core/config';
import { awsHandler } from './aws-handler';
import { USUAL_REGION } from './bedrock';
import type { AwsKeys, Bedrock } from './cloud';

/** Keys with no expiry date may be replaced in their file at any time, so they are kept only this long. */
const UNDATED_MS = 60_000;
const MARGIN_MS = 300_000;

/** The keys of each profile. Subagents share one sign-in, because signing in may run a program or ask a server. */
const known = new Map<string | null, { keys: Promise<AwsKeys>; until: number }>();

/** Finds the region without AWS's own lookup, which would ask the metadata service even if the user has an API key. */
export async function regionOf({ region, profile }: Bedrock): Promise<string> {
  return region ?? (await parseKnownFiles({ ignoreCache: true }))[profile ?? 'default']?.['region'] ?? USUAL_REGION;
}

export function awsKeys({ keys, profile }: Bedrock, region: string, send: typeof fetch): Promise<AwsKeys> {
  if (keys) return Promise.resolve(keys);
  const kept = known.get(profile);
  if (kept && kept.until > Date.now()) return kept.keys;

  const clientConfig = { requestHandler: awsHandler(send), defaultsMode: 'standard' } as const;
  const options = { ignoreCache: true, clientConfig };
  // The default chain would pass over a profile that fails, and sign in as the machine.
  const provider = profile ? fromIni({ ...options, profile }) : defaultProvider(options);
  const asked = provider({ callerClientConfig: { region: async () => region } });
  const entry = { keys: asked, until: Date.now() + UNDATED_MS };
  known.set(profile, entry);
  asked.then(
    ({ expiration }) => (entry.until = expiration ? expiration.getTime() - MARGIN_MS : Date.now() + UNDATED_MS),
    () => (entry.until = 0),
  );
  return asked;
}

/** After a refusal, the user's next try must see the credentials that they have renewed meanwhile. */
export function forgetAwsKeys({ profile }: Bedrock): void {
  known.delete(profile);
}
