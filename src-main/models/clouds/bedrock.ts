import { AMAZON_BEDROCK_MODELS } from '@earendil-works/pi-ai/providers/amazon-bedrock.models';
import type { Service } from '../providers/services';
import { type AwsKeys, type Bedrock, type CloudSource, firstOf, isHostLabel, isKeyOnly, lackOf } from './cloud';

export const BEDROCK_KEY = 'AWS_BEARER_TOKEN_BEDROCK';
export const USUAL_REGION = 'us-east-1';

const CATALOGUE: Service['models'] = AMAZON_BEDROCK_MODELS;
/** An id that begins with a geography can be called only from that geography's regions. Narrower ones come first. */
const GEOGRAPHIES: Record<string, RegExp> = {
  'us-gov': /^us-gov-/,
  ca: /^ca-/,
  us: /^(us-(?!gov)|ca-)/,
  eu: /^eu-/,
  jp: /^ap-northeast-[13]$/,
  au: /^ap-southeast-[246]$/,
  in: /^ap-south-/,
  apac: /^ap-/,
};
const CLAUDE = { low: 'claude-haiku-5-5', med: 'claude-sonnet-5-5', high: 'claude-opus-5-5' };

/** Returns the keychain's name for the secret that goes with a provider's `accessKeyId`. */
export function awsSecretKey(provider: string): string {
  return `aws-secret:${provider}`;
}

/** Tiers stay within the region's geography, so that asking for one never sends work abroad. */
function offerIn(region: string | null): Pick<Service, 'models' | 'tiers'> {
  if (region === null) return { models: CATALOGUE };
  const near = Object.keys(GEOGRAPHIES).filter((name) => GEOGRAPHIES[name]?.test(region));
  const far = Object.keys(GEOGRAPHIES).filter((name) => !near.includes(name));
  const models = Object.entries(CATALOGUE).filter(([id]) => !far.some((name) => id.startsWith(`${name}.`)));
  const [low, med, high] = Object.values(CLAUDE).map((id) => `${near[0]}.anthropic.${id}`);
  const hasTiers = low && med && high && [low, med, high].every((id) => id in CATALOGUE);
  return { models: Object.fromEntries(models), ...(hasTiers && { tiers: { low, med, high } }) };
}

function keysIn(env: CloudSource['env']): AwsKeys | null {
  const accessKeyId = firstOf(env['AWS_ACCESS_KEY_ID']);
  const secretAccessKey = firstOf(env['AWS_SECRET_ACCESS_KEY']);
  const sessionToken = firstOf(env['AWS_SESSION_TOKEN']);
  return accessKeyId && secretAccessKey
    ? { accessKeyId, secretAccessKey, ...(sessionToken && { sessionToken }) }
    : null;
}

function signInOf({
  id,
  entry,
  custom,
  isVendor,
  keys,
  env,
}: CloudSource): Pick<Bedrock, 'keys' | 'profile' | 'signIn'> {
  const none = { keys: null, profile: null, signIn: null };
  const { accessKeyId } = entry;
  if (isKeyOnly(entry)) return none;
  if (accessKeyId) {
    const secretAccessKey = keys.get(awsSecretKey(id))?.key;
    return secretAccessKey
      ? { ...none, keys: { accessKeyId, secretAccessKey }, signIn: 'the saved access keys' }
      : none;
  }
  const profile = firstOf(entry.profile, env['AWS_PROFILE']);
  if (profile) return { ...none, profile, signIn: `the AWS profile ${profile}` };
  const found = keysIn(env);
  if (found) return { ...none, keys: found, signIn: 'the access keys in the environment' };
  return custom && isVendor ? { ...none, signIn: "this computer's AWS credentials" } : none;
}

export function bedrockOf(source: CloudSource): Bedrock {
  const { entry, env } = source;
  const region = firstOf(entry.region, env['AWS_REGION'], env['AWS_DEFAULT_REGION']);
  const isRegion = region === null || isHostLabel(region);
  const endpoint = firstOf(entry.baseUrl, env['AWS_ENDPOINT_URL_BEDROCK_RUNTIME']);
  const isAddress = endpoint === null || URL.canParse(endpoint);
  const badRegion = `has no region "${region}". Enter one such as ${USUAL_REGION} in Settings → Models.`;
  return {
    kind: 'amazon-bedrock',
    service: {
      name: 'Amazon Bedrock',
      // A key that happens to be in the environment must not displace the credentials that the user chose.
      variables: entry.profile || entry.accessKeyId ? [] : [BEDROCK_KEY],
      api: 'bedrock-converse-stream',
      // This address is only for display. A profile's region is not known until a request is made.
      baseUrl: endpoint ?? `https://bedrock-runtime.${region ?? 'REGION'}.amazonaws.com`,
      ...offerIn(region),
      // The cheapest models are in few regions, and many accounts may use only Claude.
      tryFirst: [
        `global.anthropic.${CLAUDE.low}`,
        ...(region === null ? [`us.anthropic.${CLAUDE.low}`, `eu.anthropic.${CLAUDE.low}`] : []),
      ],
    },
    region,
    endpoint,
    ...signInOf(source),
    fault: isRegion
      ? isAddress
        ? null
        : 'cannot use AWS_ENDPOINT_URL_BEDROCK_RUNTIME, which is not an address.'
      : badRegion,
    withoutSignIn: entry.accessKeyId
      ? 'has no saved secret for its access key. Enter it in Settings → Models.'
      : lackOf(source, `${BEDROCK_KEY}, AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY`),
  };
}
