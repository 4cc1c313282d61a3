import { readFile } from 'node:fs/promises';
import { GoogleAuth } from 'google-auth-library';
import { z } from 'zod';
import { codeOf } from '../../../src-shared/problem';
import { decodeText } from '../../common/decode-text';
import type { Vertex } from './cloud';

const SCOPE = 'https://www.googleapis.com/auth/cloud-platform';

/** Clients are kept by the text of their credentials, so that subagents share a token and a new sign-in is noticed. */
const known = new Map<string, GoogleAuth>();

const credentialsSchema = z.looseObject({
  type: z.string(),
  project_id: z.string().optional(),
  quota_project_id: z.string().optional(),
});

async function readCredentials(file: string): Promise<z.infer<typeof credentialsSchema>> {
  const bytes = await readFile(file).catch((error: unknown) => {
    throw new Error(codeOf(error) === 'ENOENT' ? 'there is no such file' : `the file cannot be read: ${codeOf(error)}`);
  });
  try {
    return credentialsSchema.parse(JSON.parse(decodeText(bytes)));
  } catch (error) {
    // The parser's own message would quote the file.
    const isJson = error instanceof z.ZodError;
    throw new Error(isJson ? "the file is neither a service account's key nor a sign-in" : 'the file is not JSON');
  }
}

export interface GoogleSignIn {
  headers: Record<string, string>;
  /** The project is null if neither the set-up nor the credentials name one. */
  project: string | null;
}

export async function googleSignIn({ file, project: chosen }: Vertex, send: typeof fetch): Promise<GoogleSignIn> {
  const credentials = file ? await readCredentials(file) : undefined;
  const project = chosen ?? credentials?.project_id ?? credentials?.quota_project_id ?? null;
  const key = JSON.stringify([credentials, project]);
  const auth =
    known.get(key) ??
    new GoogleAuth({
      credentials,
      projectId: project ?? undefined,
      scopes: SCOPE,
      clientOptions: { transporterOptions: { fetchImplementation: send } },
    });
  known.set(key, auth);
  try {
    const headers = Object.fromEntries(await auth.getRequestHeaders());
    // `getProjectId` asks the metadata service, so it is called only for the machine's own account.
    return { headers, project: project ?? (file ? null : await auth.getProjectId()) };
  } catch (error) {
    known.delete(key);
    throw error;
  }
}
