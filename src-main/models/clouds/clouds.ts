import type { ProviderSettings } from '../../../src-shared/settings/settings';
import { AZURE_KEY, azureOf } from './azure';
import { BEDROCK_KEY, bedrockOf } from './bedrock';
import { isKeyOnly } from './cloud';
import { VERTEX_KEY, vertexOf } from './vertex';

/** Each of these reads a cloud's set-up from the settings and the environment, and asks no server. */
export const CLOUD_READERS = { azure: azureOf, 'amazon-bedrock': bedrockOf, 'google-vertex': vertexOf };

const AWS_SECRETS = [
  'AWS_ACCESS_KEY_ID',
  'AWS_SECRET_ACCESS_KEY',
  'AWS_SESSION_TOKEN',
  'AWS_CONTAINER_AUTHORIZATION_TOKEN',
];

/** Lists the clouds' secret variables. AWS's keys serve other work too, so they count only if Bedrock may use them. */
export function cloudVariables(entries: readonly ProviderSettings[]): string[] {
  const usesAws = entries.some(
    (entry) => entry.kind === 'amazon-bedrock' && !entry.profile && !entry.accessKeyId && !isKeyOnly(entry),
  );
  return [AZURE_KEY, BEDROCK_KEY, VERTEX_KEY, ...(usesAws ? AWS_SECRETS : [])];
}
