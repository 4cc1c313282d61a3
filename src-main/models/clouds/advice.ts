import type { Provider } from '../providers/providers';
import type { Advice } from '../requests/wire';
import type { Azure, Bedrock, Cloud, Vertex } from './cloud';

/** A request that a cloud turned down. */
export interface Refusal {
  provider: Provider;
  status: number;
  text: string;
  modelId: string;
}

const IN_SETTINGS = 'in Settings → Models';
const BAD_AWS_KEYS = /security token|signature we calculated|API Key|bearer token/i;

export function awsCure({ keys, profile }: Bedrock): string {
  if (keys) return `Enter valid ones ${IN_SETTINGS}, or renew them in the environment and start Muster again.`;
  const option = profile ? ` --profile ${profile}` : '';
  return `Run "aws sso login${option}" or "aws configure${option}", or choose other credentials ${IN_SETTINGS}.`;
}

export function googleCure({ file }: Vertex): string {
  return file && !file.endsWith('application_default_credentials.json')
    ? `Choose a service account's current key file ${IN_SETTINGS}.`
    : `Run "gcloud auth application-default login", or choose other credentials ${IN_SETTINGS}.`;
}

function azureAdvice({ deployments }: Azure, { provider, status, text, modelId }: Refusal): Advice | null {
  const { name } = provider;
  if (text.includes('DeploymentNotFound')) {
    return {
      reason: `${name} has no deployment "${deployments.get(modelId) ?? modelId}"`,
      cure: `Enter your deployments ${IN_SETTINGS}, with the names that the Azure portal shows.`,
    };
  }
  if (status !== 401) return null;
  const source = provider.keySource === 'environment' ? ` in ${provider.keyVariable}` : '';
  return {
    reason: `${name} rejected ${provider.signIn ?? `the API key${source}`}`,
    cure: `Check ${IN_SETTINGS} that it and the endpoint belong to the same resource.`,
  };
}

function bedrockAdvice(cloud: Bedrock, { provider, status, text, modelId }: Refusal): Advice | null {
  const { name, signIn, keySource, keyVariable } = provider;
  if (/Signature (expired|not yet current)/.test(text)) {
    return { reason: `${name} found this computer's clock wrong`, cure: 'Set the clock, and try again.' };
  }
  if (status === 403 && BAD_AWS_KEYS.test(text)) {
    if (signIn) return { reason: `${name} rejected ${signIn}`, cure: awsCure(cloud) };
    return {
      reason: `${name} rejected the API key${keySource === 'environment' ? ` in ${keyVariable}` : ''}`,
      cure: `Enter a valid one ${IN_SETTINGS}. A short-term key lasts 12 hours at most, and only in its own region.`,
    };
  }
  if (/on-demand throughput/.test(text)) {
    return {
      reason: `${name} serves ${modelId} only through an inference profile`,
      cure: 'Choose the same model with a prefix, such as "us.", "eu." or "global.".',
    };
  }
  if (/model identifier is invalid/.test(text)) {
    return {
      reason: `${name} has no model "${modelId}" in ${cloud.region ?? 'this region'}`,
      blame: 'no-model',
      cure: `Choose another model, or another region ${IN_SETTINGS}.`,
    };
  }
  if (/use case details/.test(text)) {
    return {
      reason: `${name} has not opened ${modelId} to your account`,
      blame: 'request',
      cure: "Fill in the form for the model in Bedrock's console, or choose another model.",
    };
  }
  if (status !== 403) return null;
  return {
    reason: `${name} denied access to ${modelId}`,
    blame: 'request',
    cure: 'Have bedrock:InvokeModelWithResponseStream allowed for it, and the model enabled for the account, or choose another model.',
  };
}

function vertexAdvice(cloud: Vertex, { provider, status, text, modelId }: Refusal): Advice | null {
  const { name, signIn } = provider;
  if (/API keys are not supported/.test(text)) {
    return {
      reason: `${name} does not take this API key`,
      cure: `Use a key made for Vertex AI, a service account or gcloud's sign-in ${IN_SETTINGS}. A key from AI Studio is for the provider Google.`,
    };
  }
  if (status === 401 && signIn) return { reason: `${name} rejected ${signIn}`, cure: googleCure(cloud) };
  if (status === 404 && /Publisher Model/i.test(text)) {
    return {
      reason: `${name} has no model "${modelId}" in the location ${cloud.location}`,
      blame: 'no-model',
      cure: `Choose another Gemini model, or another location ${IN_SETTINGS}. New models are often only in "global".`,
    };
  }
  if (status !== 403) return null;
  if (/SERVICE_DISABLED|BILLING_DISABLED/.test(text)) {
    return {
      reason: `${name} is not enabled for the project`,
      cure: 'Turn on billing for it, and run "gcloud services enable aiplatform.googleapis.com".',
    };
  }
  return {
    reason: `${name} denied access`,
    cure: `Check the project ${IN_SETTINGS}, and that the account has the role roles/aiplatform.user in it.`,
  };
}

export function cloudAdvice(cloud: Cloud, refusal: Refusal): Advice | null {
  switch (cloud.kind) {
    case 'azure':
      return azureAdvice(cloud, refusal);
    case 'amazon-bedrock':
      return bedrockAdvice(cloud, refusal);
    case 'google-vertex':
      return vertexAdvice(cloud, refusal);
  }
}
