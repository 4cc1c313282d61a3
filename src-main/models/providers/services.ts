import type { Api, Model } from '@earendil-works/pi-ai';
import { ANT_LING_MODELS } from '@earendil-works/pi-ai/providers/ant-ling.models';
import { ANTHROPIC_MODELS } from '@earendil-works/pi-ai/providers/anthropic.models';
import { BASETEN_MODELS } from '@earendil-works/pi-ai/providers/baseten.models';
import { CEREBRAS_MODELS } from '@earendil-works/pi-ai/providers/cerebras.models';
import { DEEPSEEK_MODELS } from '@earendil-works/pi-ai/providers/deepseek.models';
import { FIREWORKS_MODELS } from '@earendil-works/pi-ai/providers/fireworks.models';
import { GOOGLE_MODELS } from '@earendil-works/pi-ai/providers/google.models';
import { GROQ_MODELS } from '@earendil-works/pi-ai/providers/groq.models';
import { HUGGINGFACE_MODELS } from '@earendil-works/pi-ai/providers/huggingface.models';
import { KIMI_CODING_MODELS } from '@earendil-works/pi-ai/providers/kimi-coding.models';
import { META_MODELS } from '@earendil-works/pi-ai/providers/meta.models';
import { MINIMAX_MODELS } from '@earendil-works/pi-ai/providers/minimax.models';
import { MISTRAL_MODELS } from '@earendil-works/pi-ai/providers/mistral.models';
import { MOONSHOTAI_MODELS } from '@earendil-works/pi-ai/providers/moonshotai.models';
import { NVIDIA_MODELS } from '@earendil-works/pi-ai/providers/nvidia.models';
import { OPENAI_MODELS } from '@earendil-works/pi-ai/providers/openai.models';
import { OPENCODE_GO_MODELS } from '@earendil-works/pi-ai/providers/opencode-go.models';
import { OPENCODE_MODELS } from '@earendil-works/pi-ai/providers/opencode.models';
import { OPENROUTER_MODELS } from '@earendil-works/pi-ai/providers/openrouter.models';
import { QWEN_TOKEN_PLAN_MODELS } from '@earendil-works/pi-ai/providers/qwen-token-plan.models';
import { TOGETHER_MODELS } from '@earendil-works/pi-ai/providers/together.models';
import { VERCEL_AI_GATEWAY_MODELS } from '@earendil-works/pi-ai/providers/vercel-ai-gateway.models';
import { XAI_MODELS } from '@earendil-works/pi-ai/providers/xai.models';
import { XIAOMI_MODELS } from '@earendil-works/pi-ai/providers/xiaomi.models';
import { ZAI_MODELS } from '@earendil-works/pi-ai/providers/zai.models';
import type { ServiceId } from '../../../src-shared/settings/models';

export type Tier = 'low' | 'med' | 'high';

export interface Service {
  name: string;
  /** The environment variables that may hold the service's key. */
  variables: string[];
  models: Record<string, Model<Api>>;
  /** The API and the address for a model that the catalogue lacks. */
  api: Api;
  baseUrl: string;
  tiers?: Record<Tier, string>;
  /** For a service without tiers, a key is tested with these models before the cheapest ones. */
  tryFirst?: string[];
}

function service(name: string, variable: string, models: Service['models']): Service {
  const all = Object.values(models);
  const usual = all.find(({ api }) => api === 'openai-completions') ?? all[0];
  return {
    name,
    variables: [variable],
    models,
    api: usual?.api ?? 'openai-completions',
    baseUrl: usual?.baseUrl ?? '',
  };
}

/** The hosted services that need nothing but an API key. */
export const SERVICES: Record<ServiceId, Service> = {
  anthropic: {
    ...service('Anthropic', 'ANTHROPIC_API_KEY', ANTHROPIC_MODELS),
    baseUrl: 'https://api.anthropic.com/v1',
    tiers: { low: 'claude-haiku-5-5', med: 'claude-sonnet-5-5', high: 'claude-opus-5-5' },
  },
  openai: {
    ...service('OpenAI', 'OPENAI_API_KEY', OPENAI_MODELS),
    tiers: { low: 'gpt-6-luna', med: 'gpt-6.2-sol', high: 'gpt-6.3-astra' },
  },
  google: {
    ...service('Google', 'GEMINI_API_KEY', GOOGLE_MODELS),
    variables: ['GEMINI_API_KEY', 'GOOGLE_API_KEY'],
    tiers: { low: 'gemini-flash-lite-latest', med: 'gemini-flash-latest', high: 'gemini-pro-latest' },
  },
  openrouter: {
    ...service('OpenRouter', 'OPENROUTER_API_KEY', OPENROUTER_MODELS),
    tiers: { low: 'anthropic/claude-haiku-5.5', med: 'anthropic/claude-sonnet-5.5', high: 'anthropic/claude-opus-5.5' },
  },
  'ant-ling': service('Ant Ling', 'ANT_LING_API_KEY', ANT_LING_MODELS),
  baseten: service('Baseten', 'BASETEN_API_KEY', BASETEN_MODELS),
  cerebras: service('Cerebras', 'CEREBRAS_API_KEY', CEREBRAS_MODELS),
  deepseek: service('DeepSeek', 'DEEPSEEK_API_KEY', DEEPSEEK_MODELS),
  fireworks: service('Fireworks', 'FIREWORKS_API_KEY', FIREWORKS_MODELS),
  groq: service('Groq', 'GROQ_API_KEY', GROQ_MODELS),
  huggingface: service('Hugging Face', 'HF_TOKEN', HUGGINGFACE_MODELS),
  'kimi-coding': service('Kimi For Coding', 'KIMI_API_KEY', KIMI_CODING_MODELS),
  meta: service('Meta', 'META_API_KEY', META_MODELS),
  minimax: service('MiniMax', 'MINIMAX_API_KEY', MINIMAX_MODELS),
  mistral: service('Mistral', 'MISTRAL_API_KEY', MISTRAL_MODELS),
  moonshotai: service('Moonshot AI', 'MOONSHOT_API_KEY', MOONSHOTAI_MODELS),
  nvidia: service('NVIDIA', 'NVIDIA_API_KEY', NVIDIA_MODELS),
  opencode: service('OpenCode Zen', 'OPENCODE_API_KEY', OPENCODE_MODELS),
  'opencode-go': service('OpenCode Go', 'OPENCODE_API_KEY', OPENCODE_GO_MODELS),
  'qwen-token-plan': service('Qwen Token Plan', 'QWEN_TOKEN_PLAN_API_KEY', QWEN_TOKEN_PLAN_MODELS),
  together: service('Together', 'TOGETHER_API_KEY', TOGETHER_MODELS),
  'vercel-ai-gateway': service('Vercel AI Gateway', 'AI_GATEWAY_API_KEY', VERCEL_AI_GATEWAY_MODELS),
  xai: service('xAI', 'XAI_API_KEY', XAI_MODELS),
  xiaomi: service('Xiaomi', 'XIAOMI_API_KEY', XIAOMI_MODELS),
  zai: service('Z.AI', 'ZAI_API_KEY', ZAI_MODELS),
};
