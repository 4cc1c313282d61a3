import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { GOOGLE_VERTEX_MODELS } from '@earendil-works/pi-ai/providers/google-vertex.models';
import { THIS_PLATFORM } from '../../common/platform';
import { type CloudSource, firstOf, isHostLabel, isKeyOnly, lackOf, type Vertex } from './cloud';

export const VERTEX_KEY = 'GOOGLE_CLOUD_API_KEY';

function addressOf(location: string): string {
  if (location === 'global') return 'https://aiplatform.googleapis.com';
  if (location === 'us' || location === 'eu') return `https://aiplatform.${location}.rep.googleapis.com`;
  return `https://${location}-aiplatform.googleapis.com`;
}

/** Returns the file that `gcloud auth application-default login` has left, or null if there is none. */
function gcloudFile(env: CloudSource['env']): string | null {
  const config = THIS_PLATFORM === 'win32' ? env['APPDATA'] : env['HOME'] && join(env['HOME'], '.config');
  const dir = firstOf(env['CLOUDSDK_CONFIG'], config && join(config, 'gcloud'));
  const file = dir && join(dir, 'application_default_credentials.json');
  return file && existsSync(file) ? file : null;
}

export function vertexOf(source: CloudSource): Vertex {
  const { entry, custom, isVendor, env } = source;
  const project = firstOf(entry.project, env['GOOGLE_CLOUD_PROJECT'], env['GCLOUD_PROJECT']);
  const location = firstOf(entry.location, env['GOOGLE_CLOUD_LOCATION']) ?? 'global';
  const named = firstOf(entry.credentialsFile?.replace(/^~(?=[\\/])/, homedir), env['GOOGLE_APPLICATION_CREDENTIALS']);
  const file = named ?? (custom || project ? gcloudFile(env) : null);
  const machine = custom && isVendor ? "this computer's Google credentials" : null;
  const address = (entry.baseUrl ?? addressOf(location)).replace(/\/+$/, '');
  return {
    kind: 'google-vertex',
    service: {
      name: 'Google Vertex AI',
      // A key that happens to be in the environment must not displace the credentials that the user chose.
      variables: entry.credentialsFile ? [] : [VERTEX_KEY],
      models: GOOGLE_VERTEX_MODELS,
      api: 'google-vertex',
      baseUrl: /\/v\d\w*$/.test(address) ? address : `${address}/v1`,
      tiers: { low: 'gemini-3.5-flash-lite', med: 'gemini-3.8-flash', high: 'gemini-3.1-pro-preview' },
    },
    project,
    location,
    file,
    fault: isHostLabel(location)
      ? null
      : `has no location "${location}". Enter one such as global or us-central1 in Settings → Models.`,
    signIn: isKeyOnly(entry) ? null : file ? `the credentials in ${file}` : machine,
    withoutSignIn: lackOf(source, `${VERTEX_KEY} or GOOGLE_APPLICATION_CREDENTIALS`),
  };
}
