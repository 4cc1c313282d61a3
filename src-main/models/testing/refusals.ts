import type { Answer } from '../../../e2e/model-server/server';

/** These have the shape and the wording of the providers' own refusals. */

export function groqTooLarge(limit: number, requested: number): Answer {
  const message = `Request too large for model \`openai/gpt-oss-120b\` in organization \`org_01\` service tier \`on_demand\` on tokens per minute (TPM): Limit ${limit}, Requested ${requested}, please reduce your message size and try again. Need more tokens? Upgrade to Dev Tier today at https://console.groq.com/settings/billing`;
  return { status: 413, body: { error: { message, type: 'tokens', code: 'rate_limit_exceeded' } } };
}

export function groqDaily(wait: string): Answer {
  const message = `Rate limit reached for model \`openai/gpt-oss-120b\` in organization \`org_01\` service tier \`on_demand\` on tokens per day (TPD): Limit 200000, Used 199886, Requested 2009. Please try again in ${wait}. Need more tokens? Upgrade to Dev Tier today at https://console.groq.com/settings/billing`;
  return { status: 429, body: { error: { message, type: 'tokens', code: 'rate_limit_exceeded' } } };
}

export function openRouter(code: number, message: string, metadata: object = { provider_name: null }): Answer {
  return { status: code, body: { error: { message, code, metadata }, user_id: 'user_1' } };
}

export function googleQuota(metric: string, limit: number, quotaId: string): Answer {
  const quotaMetric = `generativelanguage.googleapis.com/generate_content_free_tier_${metric}`;
  const message = `You exceeded your current quota, please check your plan and billing details. For more information on this error, head to: https://ai.google.dev/gemini-api/docs/rate-limits. To monitor your current usage, head to: https://ai.dev/rate-limit. \n* Quota exceeded for metric: ${quotaMetric}, limit: ${limit}, model: gemini-3.8-flash\nPlease retry in 0.02s.`;
  const details = [
    {
      '@type': 'type.googleapis.com/google.rpc.QuotaFailure',
      violations: [{ quotaMetric, quotaId, ...(limit > 0 && { quotaValue: `${limit}` }) }],
    },
    { '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay: '0.02s' },
  ];
  return { status: 429, body: { error: { code: 429, message, status: 'RESOURCE_EXHAUSTED', details } } };
}

export function llamaCpp(code: number, message: string, more: object = {}): Answer {
  return { status: code, body: { error: { code, message, type: 'server_error', ...more } } };
}
