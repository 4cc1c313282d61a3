import { AZURE_MODELS } from '@earendil-works/pi-ai/providers/azure.models';
import type { ModelCall } from '../providers/clients';
import type { Service } from '../providers/services';
import { type Azure, type CloudSource, firstOf, isHostLabel, lackOf } from './cloud';

export const AZURE_KEY = 'AZURE_OPENAI_API_KEY';

const CATALOGUE: Service['models'] = AZURE_MODELS;
const AZURE_HOST = /\.(openai|cognitiveservices|ai|api\.cognitive)\.(azure|microsoft)\.(com|us|cn)$/;

/** Makes the API's address from a resource's name, or any address that the portal shows. A gateway keeps its path. */
export function azureAddress(given: string): string | null {
  const url = URL.parse(isHostLabel(given) ? `https://${given}.openai.azure.com` : given);
  if (!url || !/^https?:$/.test(url.protocol)) return null;
  const path = url.pathname.replace(/\/+$/, '');
  return url.origin + (AZURE_HOST.test(url.hostname) || path === '' ? '/openai/v1' : path);
}

/** Reads `MODEL=DEPLOYMENT,MODEL=DEPLOYMENT`. */
function readPairs(text = ''): [string, string][] {
  return text.split(',').flatMap((pair): [string, string][] => {
    const [model, deployment] = pair.split('=').map((part) => part.trim());
    return model && deployment ? [[model, deployment]] : [];
  });
}

/** A resource serves only what has been deployed to it, so once deployments are named, they are all that is offered. */
function modelsOf(deployed: readonly string[]): Service['models'] {
  if (deployed.length === 0) return CATALOGUE;
  return Object.fromEntries(Object.entries(CATALOGUE).filter(([id]) => deployed.includes(id)));
}

export function azureOf(source: CloudSource): Azure {
  const { entry, env } = source;
  const given = firstOf(
    entry.baseUrl,
    env['AZURE_OPENAI_BASE_URL'],
    env['AZURE_OPENAI_ENDPOINT'],
    env['AZURE_OPENAI_RESOURCE_NAME'],
  );
  const baseUrl = given && azureAddress(given);
  const deployments = new Map([
    ...readPairs(env['AZURE_OPENAI_DEPLOYMENT_NAME_MAP']),
    ...Object.entries(entry.deployments ?? {}),
  ]);
  const cure = "Enter the resource's endpoint in Settings → Models, or set AZURE_OPENAI_ENDPOINT.";
  const fault = given ? `cannot use "${given}" as its address. ${cure}` : `has no address. ${cure}`;
  const hasToken = Object.keys(entry.headers ?? {}).some((name) => name.toLowerCase() === 'authorization');
  return {
    kind: 'azure',
    service: {
      name: 'Azure OpenAI',
      variables: [AZURE_KEY],
      models: modelsOf([...deployments.keys(), ...Object.keys(entry.models ?? {})]),
      api: 'azure-openai-responses',
      baseUrl: baseUrl ?? '',
    },
    deployments,
    fault: baseUrl ? null : fault,
    signIn: hasToken ? 'the token in its Authorization header' : null,
    withoutSignIn: lackOf(source, AZURE_KEY),
  };
}

/** An Azure request names the deployment where other services take the model's id. */
export function azureCall({ service, deployments }: Azure, { model, context, options }: ModelCall): ModelCall {
  return {
    model,
    context,
    options: {
      ...options,
      // The library would prefer the environment's address, and the dated versions of the API lack this path.
      env: { AZURE_OPENAI_BASE_URL: service.baseUrl, AZURE_OPENAI_API_VERSION: 'v1' },
      async onPayload(payload, sentTo) {
        const body = (await options.onPayload?.(payload, sentTo)) ?? payload;
        return { ...(body as object), model: deployments.get(model.id) ?? model.id };
      },
    },
  };
}
