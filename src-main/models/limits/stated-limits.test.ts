import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { inputTokens } from '../../../e2e/model-server/respond';
import type { Answer, ModelRequest } from '../../../e2e/model-server/server';
import { imagesOf, type Message } from '../../../src-shared/log/messages';
import { answered, setUp, user } from '../testing/harness';
import { googleQuota, groqDaily, groqTooLarge, llamaCpp, openRouter } from '../testing/refusals';

const CLAUDE = 'anthropic/claude-sonnet-5-5';
const GEMINI = 'google/gemini-3.8-flash';
const GPT = 'openai/gpt-6.2-sol';
const ROUTED = 'openrouter/openai/gpt-5';
const GROQ = 'local/openai/gpt-oss-120b';
const groq = { local: { kind: 'groq' } } as const;

const allowanceOf = ({ body }: ModelRequest): number =>
  body.max_tokens ?? body.max_completion_tokens ?? body.max_output_tokens ?? body.generationConfig?.maxOutputTokens;
const tokens = (count: number): string => 'x'.repeat(count * 4);

describe("Groq's free plan", () => {
  const freePlan = (request: ModelRequest): Answer => {
    const requested = inputTokens(request) + allowanceOf(request);
    return requested > 8000 ? groqTooLarge(8000, requested) : 'Hi';
  };

  test('answers hello with a lower allowance, which later requests start from', async () => {
    const { server, models, seen, step } = await setUp(freePlan, groq);
    for (const count of [3000, 4000]) {
      expect(await step({ model: GROQ, system: tokens(count) })).toMatchObject({
        problem: null,
        reply: { text: 'Hi' },
      });
    }
    expect(server.requests.map(allowanceOf)).toEqual([64_000, expect.any(Number), expect.any(Number)]);
    expect(allowanceOf(server.requests[1])).toBeGreaterThan(3500);
    expect(models.describe(GROQ).contextWindow).toBe(8000);
    expect(seen.warnings).toEqual([{ message: expect.stringContaining('8,000 tokens a minute'), fix: 'models' }]);
  });

  test('a history that no allowance lets through is an overflow, and is sent once', async () => {
    const { server, step } = await setUp(freePlan, groq);
    expect(await step({ model: GROQ, history: [user(tokens(9000))] })).toMatchObject({ overflow: true });
    expect(server.requests).toHaveLength(1);
  });

  test('a prompt that cannot fit fails at once, and works as soon as the plan is raised', async () => {
    const { server, step } = await setUp(freePlan, groq);
    const request = { model: GROQ, system: tokens(9000) };
    expect(await step(request)).toMatchObject({
      overflow: false,
      problem: { message: expect.stringMatching(/Limit 8000.*alone take about 9,0\d\d tokens\. Raise the plan/) },
    });
    server.script = () => 'Hi';
    await step(request);
    expect(server.requests.map(allowanceOf)).toEqual([64_000, 64_000]);
  });

  test('a daily cap that frees tokens in a moment is waited for', async () => {
    const answers = [groqDaily('20ms'), 'Hi'];
    const { step } = await setUp(() => answers.shift()!, groq);
    expect((await step({ model: GROQ })).reply.text).toBe('Hi');
  });
});

describe.each([ROUTED, 'openrouter/anthropic/claude-sonnet-5.5'])('a small balance for %s', (model) => {
  const affording = (most: number) => (request: ModelRequest) =>
    allowanceOf(request) > most
      ? openRouter(
          402,
          `This request requires more credits, or fewer max_tokens. You requested up to ${allowanceOf(request)} tokens, but can only afford ${most}. To increase, visit https://openrouter.ai/settings/credits and upgrade to a paid account`,
        )
      : 'Hi';

  test('lowers the allowance as the credit falls, and tries the whole again later', async () => {
    const { server, seen, step } = await setUp(affording(4000));
    await step({ model });
    server.script = affording(3000);
    expect((await step({ model })).reply.text).toBe('Hi');
    expect(server.requests.map(allowanceOf)).toEqual([64_000, 3600, 3600, 2700]);
    expect(seen.warnings).toEqual([{ message: expect.stringMatching(/3,600 tokens.*Add credit/), fix: 'models' }]);

    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 601_000 });
    onTestFinished(() => void vi.useRealTimers());
    server.script = () => 'Hi';
    await step({ model });
    expect(allowanceOf(server.requests.at(-1))).toBe(64_000);
  });

  test('fails at once when it affords no useful reply', async () => {
    const { server, step } = await setUp(affording(40));
    expect((await step({ model })).problem?.message).toMatch(/too little credit left.*can only afford 40.*Add credit/);
    expect(server.requests).toHaveLength(1);
  });
});

test.each([
  [CLAUDE, 'max_tokens: 64000 > 8192, which is the maximum allowed number of output tokens for claude-sonnet-5-5'],
  ['anthropic/claude-haiku-4-5', 'max_tokens: 64000 > 8192, which is the maximum allowed number of output tokens'],
  [
    GPT,
    'max_tokens is too large: 64000. This model supports at most 8192 completion tokens, whereas you provided 64000.',
  ],
  [
    GROQ,
    '`max_tokens` must be less than or equal to `8192`, the maximum value for `max_tokens` is less than the `context_window` for this model',
  ],
  [GROQ, 'Invalid max_tokens value, the valid range of max_tokens is [1, 8192]'],
  [
    GEMINI,
    'Unable to submit request because it has a maxOutputTokens value of 64000 but the supported range is from 1 (inclusive) to 8193 (exclusive).',
  ],
])('%s keeps to the allowance in "%s"', async (model, error) => {
  const { server, step } = await setUp(
    (request) => (allowanceOf(request) > 8192 ? { status: 400, error } : 'Hi'),
    groq,
  );
  await step({ model });
  expect((await step({ model })).reply.text).toBe('Hi');
  expect(server.requests.map(allowanceOf)).toEqual([64_000, 8192, 8192]);
});

test.each([
  [
    ROUTED,
    "This endpoint's maximum context length is 32768 tokens. However, you requested about 84000 tokens (19000 of text input, 1000 of tool input, 64000 in the output). Please reduce the length of either one.",
  ],
  [
    GROQ,
    "'max_tokens' or 'max_completion_tokens' is too large: 64000. This model's maximum context length is 32768 tokens and your request has 20000 input tokens (64000 > 32768 - 20000).",
  ],
  [
    CLAUDE,
    'input length and `max_tokens` exceed context limit: 20000 + 64000 > 32768, decrease input length or `max_tokens` and try again',
  ],
])('%s lowers the allowance, and keeps the history, when only the two together are too long', async (model, error) => {
  const { server, models, step } = await setUp(
    (request) => (allowanceOf(request) > 12_768 ? { status: 400, error } : 'Hi'),
    groq,
  );
  expect(await step({ model })).toMatchObject({ overflow: false, reply: { text: 'Hi' } });
  expect(server.requests.map(allowanceOf)).toEqual([64_000, 12_704]);
  expect(models.describe(model).contextWindow).toBe(32_768);
});

test('an allowance that is refused although it was kept to is not sent again', async () => {
  const { server, step } = await setUp(() => ({ status: 400, error: 'max_tokens: 64000 > 8192' }));
  expect((await step({ model: CLAUDE })).problem?.message).toContain('HTTP 400 (max_tokens: 64000 > 8192)');
  expect(server.requests).toHaveLength(2);
});

const upstream = JSON.stringify({
  type: 'error',
  error: { type: 'invalid_request_error', message: 'tools.0.name: too long' },
});
const anthropicStop = (delta: object): Answer => ({
  raw: [
    {
      type: 'message_start',
      message: { id: 'msg_1', role: 'assistant', content: [], usage: { input_tokens: 9, output_tokens: 0 } },
    },
    { type: 'message_delta', delta, usage: { output_tokens: 0 } },
    { type: 'message_stop' },
  ],
});

test.each<[string, RegExp, Answer]>([
  [
    GEMINI,
    /no quota for gemini-3.8-flash \(Quota exceeded for \w+, limit: 0.*Change the plan/,
    googleQuota('requests', 0, 'GenerateRequestsPerMinutePerProjectPerModel-FreeTier'),
  ],
  [
    GEMINI,
    /daily limit.*limit: 20.*when it resets/,
    googleQuota('requests', 20, 'GenerateRequestsPerDayPerProjectPerModel-FreeTier'),
  ],
  [GROQ, /daily limit.*try again in 27m17.28s/, groqDaily('27m17.28s')],
  [
    ROUTED,
    /daily limit.*Add 10 credits/,
    openRouter(
      429,
      'Rate limit exceeded: free-models-per-day. Add 10 credits to unlock 1000 free model requests per day',
    ),
  ],
  [
    GROQ,
    /daily limit/,
    { status: 429, body: { message: 'Too many tokens per day, please wait before trying again.' } },
  ],
  [
    ROUTED,
    /matching your data policy \(Free model training\).*Allow more providers at/,
    openRouter(
      404,
      'No endpoints found matching your data policy (Free model training). Configure: https://openrouter.ai/settings/privacy',
    ),
  ],
  [
    ROUTED,
    /\(No allowed providers are available for the selected model\)\. Choose/,
    openRouter(404, 'No allowed providers are available for the selected model.'),
  ],
  [
    ROUTED,
    /HTTP 400 \(Anthropic: tools\.0\.name: too long\)/,
    openRouter(400, 'Provider returned error', { raw: upstream, provider_name: 'Anthropic' }),
  ],
  [
    ROUTED,
    /too little credit left \(Prompt tokens limit exceeded: 230799 > 91442/,
    openRouter(
      402,
      'Prompt tokens limit exceeded: 230799 > 91442. To increase, visit https://openrouter.ai/settings/keys',
    ),
  ],
  [
    CLAUDE,
    /declined to answer \(This could enable cyber harm\)/,
    anthropicStop({
      stop_reason: 'refusal',
      stop_details: { type: 'refusal', category: 'cyber', explanation: 'This could enable cyber harm.' },
    }),
  ],
  [GEMINI, /declined to answer.*OTHER/, { raw: [{ promptFeedback: { blockReason: 'OTHER' } }] }],
  [
    GPT,
    /declined to answer.*usage policy/,
    {
      raw: [
        {
          type: 'response.failed',
          response: {
            status: 'failed',
            error: {
              code: 'invalid_prompt',
              message: 'Your prompt was flagged as potentially violating our usage policy.',
            },
          },
        },
      ],
    },
  ],
  [
    GROQ,
    /exceeds the available context size.*alone take/,
    llamaCpp(400, 'request (4200 tokens) exceeds the available context size (4096 tokens), try increasing it', {
      n_ctx: 4096,
    }),
  ],
])('%s says %s after one request', async (model, message, answer) => {
  const { server, step } = await setUp(() => answer, groq);
  expect(await step({ model })).toMatchObject({
    overflow: false,
    problem: { message: expect.stringMatching(message) },
  });
  expect(server.requests).toHaveLength(1);
});

const googleMinute = googleQuota('input_token_count', 15_000, 'GenerateContentInputTokensPerModelPerMinute-FreeTier');
const anthropicMinute = {
  status: 429,
  error: 'This request would exceed the rate limit for your organization of 15,000 input tokens per minute.',
};
const openAiMinute = {
  status: 429,
  error:
    'Request too large for gpt-6.2-sol in organization org-1 on tokens per min (TPM): Limit 15000, Requested 20040. The input or output tokens must be reduced in order to run successfully.',
};

test.each([
  [GEMINI, googleMinute],
  [CLAUDE, anthropicMinute],
  [GPT, openAiMinute],
])("a request to %s for more than a minute's tokens is an overflow, and is not waited on", async (model, answer) => {
  const { server, models, step } = await setUp(() => answer);
  expect(await step({ model, history: [user(tokens(20_000))] })).toMatchObject({ overflow: true });
  expect([server.requests.length, models.describe(model).contextWindow]).toEqual([1, 15_000]);
});

test.each<[string, Answer]>([
  [GEMINI, googleMinute],
  [CLAUDE, anthropicMinute],
  [ROUTED, openRouter(429, 'Provider returned error', { raw: 'openai/gpt-5 is temporarily rate-limited upstream.' })],
  [GROQ, { status: 429, body: { message: 'Too many tokens, please wait before trying again.' } }],
])('a small request to %s waits for the minute to pass', async (model, answer) => {
  const answers = [answer, answer, 'Hi'];
  const { step } = await setUp(() => answers.shift()!, groq);
  expect((await step({ model })).reply.text).toBe('Hi');
});

test.each<[string, Answer]>([
  [CLAUDE, { status: 529, error: 'Overloaded' }],
  [CLAUDE, { error: 'Overloaded' }],
  [GEMINI, { status: 503, error: 'The model is overloaded. Please try again later.' }],
])('an overload of %s is waited for well beyond five attempts: %j', async (model, answer) => {
  const { server, step } = await setUp(() =>
    server.requests.length <= 8 ? { ...(answer as object), headers: { 'retry-after-ms': '1' } } : 'Hi',
  );
  expect((await step({ model })).reply.text).toBe('Hi');
});

describe('a model with no tools', () => {
  test.each<[string, string, Answer]>([
    [
      ROUTED,
      'No endpoints found that support tool use',
      openRouter(
        404,
        'No endpoints found that support tool use. To learn more about provider routing, visit: https://openrouter.ai/docs/provider-routing',
      ),
    ],
    [
      'local/scripted',
      'does not support tools',
      { status: 400, error: 'registry.ollama.ai/library/gemma3:latest does not support tools' },
    ],
    [
      'local/scripted',
      '--enable-auto-tool-choice',
      { status: 400, error: '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set' },
    ],
    ['local/scripted', '--jinja', llamaCpp(500, 'tools param requires --jinja flag')],
  ])('%s chats after "%s", and the user is told once', async (model, cause, refusal) => {
    const { server, seen, step } = await setUp(({ body }) => (body.tools ? refusal : 'Hi'));
    const { reply } = await step({ model });
    expect((await step({ model, history: [user('Hello'), ...answered(reply), user('More')] })).reply.text).toBe('Hi');
    expect(server.requests.map(({ tools }) => tools.length)).toEqual([1, 0, 0]);
    expect(server.requests[1].system).toContain('You have no tools');
    expect(seen.warnings.map(({ message }) => [message.includes(cause), message.includes('It can chat')])).toEqual([
      [true, true],
    ]);
  });

  test("is given another model's calls as text", async () => {
    const { server, step } = await setUp(({ model, body }) => {
      if (model !== 'scripted') return { calls: [{ name: 'glob', args: { pattern: '*.md' } }] };
      return body.tools ? { status: 400, error: 'scripted does not support tools' } : 'Hi';
    });
    const { reply } = await step({ model: CLAUDE });
    await step({ history: [user('Hello'), ...answered(reply, 'a.md'), user('Which?')] });
    expect(server.requests.at(-1).messages).toEqual([
      { role: 'user', text: 'Hello' },
      { role: 'assistant', text: '[Called glob with {"pattern":"*.md"}]' },
      { role: 'user', text: '[Result of glob]\na.md\n\nWhich?' },
    ]);
  });
});

describe('images', () => {
  const local = { models: { scripted: { images: true } } };
  const showing = (count: number): Message => ({
    role: 'user',
    text: 'Look',
    images: Array.from({ length: count }, (_, index) => ({ mimeType: 'image/png', data: btoa(`\x89PNG${index}`) })),
  });

  test.each([
    [
      CLAUDE,
      20,
      'messages.0.content.3.image.source.base64.data: At least one of the image dimensions exceed max allowed size for many-image requests: 2000 pixels',
    ],
    ['local/scripted', 3, 'Too many images provided.  This model supports up to 3 images'],
    ['local/scripted', 20, 'too many images and documents: 21 + 0 > 20'],
    ['local/scripted', 50, 'Exceeded maximum number of images (50) allowed in the request.'],
    ['local/scripted', 50, 'request contains 52 images, exceeding the maximum of 50 allowed per request'],
    [
      'local/scripted',
      10,
      'Too many images in request: 11 images provided, but the model supports a maximum of 10 images.',
    ],
    ['local/scripted', 4, 'Image count 6 exceeds limit 4 per request.'],
  ])('%s is sent only the newest %i once it refuses more', async (model, most, error) => {
    const { server, seen, step } = await setUp(
      ({ images }) => (images.length > most ? { status: 400, error } : 'Seen.'),
      { local },
    );
    await step({ model, history: [showing(most + 1)] });
    expect((await step({ model, history: [showing(most + 2)] })).reply.text).toBe('Seen.');
    expect(server.requests).toHaveLength(3);
    expect(server.requests[2].images).toEqual(
      imagesOf(showing(most + 2))
        .slice(2)
        .map(({ data }) => data),
    );
    expect(server.requests[2].last.text).toContain('2 images attached, left out');
    expect(seen.warnings).toEqual([{ message: expect.stringContaining(`takes ${most} images`), fix: 'models' }]);
  });

  test.each<[string, Answer]>([
    [ROUTED, openRouter(404, 'No endpoints found that support image input')],
    [
      'local/scripted',
      llamaCpp(500, 'image input is not supported - hint: if this is unexpected, you may need to provide the mmproj'),
    ],
  ])('%s goes on with a note when it takes none after all', async (model, refusal) => {
    const { server, seen, step } = await setUp(({ images }) => (images.length > 0 ? refusal : 'Hi'), { local });
    expect((await step({ model, history: [showing(1)] })).reply.text).toBe('Hi');
    expect(server.requests).toHaveLength(2);
    expect(seen.warnings).toEqual([{ message: expect.stringContaining('image input') }]);
  });

  test('a refused image stays out of later steps, and is tried when it is attached again', async () => {
    const refusal = llamaCpp(500, 'image input is not supported');
    const { server, step } = await setUp(({ images }) => (images.length > 0 ? refusal : 'Hi'), { local });
    const { reply } = await step({ history: [showing(1)] });
    server.script = () => 'Mended';
    await step({ history: [showing(1), ...answered(reply), user('And now?')] });
    await step({ history: [showing(1)] });
    expect(server.requests.map(({ images }) => images.length)).toEqual([1, 0, 0, 1]);
  });
});
