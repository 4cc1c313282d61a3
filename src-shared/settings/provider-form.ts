import { z } from 'zod';
import { PROVIDER_KINDS } from './models';

const line = z.string().trim();

/** A provider as the window's form has it. An empty secret stays as saved, and any other empty field is unset. */
export const providerFormSchema = z.object({
  /** The provider that is being changed. Null adds a server. */
  id: z.string().nullable(),
  /** An empty name keeps the present one. For a new server, a name is then made from its address. */
  name: line,
  kind: z.enum(PROVIDER_KINDS),
  baseUrl: line,
  /** Only Bedrock and Vertex AI have a choice. `computer` means whatever the cloud's own tools would find. */
  signIn: z.enum(['key', 'access-keys', 'profile', 'file', 'computer']),
  key: line,
  region: line,
  profile: line,
  accessKeyId: line,
  secretAccessKey: line,
  project: line,
  location: line,
  credentialsFile: line,
  /** Model ids, separated by commas. For Azure, each may be `MODEL=DEPLOYMENT`. */
  models: line,
  headers: z.array(z.object({ name: line, value: line, secret: z.boolean() })),
  maxConcurrent: z.int().positive().nullable(),
  unprotected: z.boolean(),
  /** The new address to which the user has agreed to send the provider's secrets. */
  secretsGoTo: line.nullable(),
});
export type ProviderForm = z.infer<typeof providerFormSchema>;
