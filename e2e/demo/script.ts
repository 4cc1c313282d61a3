import { setTimeout as delay } from 'node:timers/promises';
import type { FullAnswer, ModelRequest, Script } from '../model-server/types.ts';
import { answerToComments, commitMessage, findings } from './review-script.ts';
import { goalOf, type Service, SERVICES, testFileOf, testsOf } from './services.ts';

export const DEMO_PROMPT = 'Add tests for the cart, orders and billing services';
export const DEMO_BANNER = 'Demo: the model is scripted, whatever you type. The tools, terminals and git are real.';

const NEXT_STEPS =
  'Nothing is in your folder yet. Open **Review** to read the changes, comment on a line, or have an agent review them. **Land** what you want, then **Commit** it.';

export function demoSettings(serverUrl: string, project: string): object {
  return {
    providers: { demo: { kind: 'openai-compatible', baseUrl: serverUrl } },
    model: 'demo/scripted',
    projects: { [project]: { subagentTerminal: true } },
  };
}

function subagentAnswer(service: Service, { step, messages, tools }: ModelRequest): FullAnswer {
  const { name, covers } = service;
  const path = testFileOf(service);
  if (step === 0) {
    return {
      text: `I'll read the ${name} service, and an existing test for the house style.`,
      calls: [`src/${name}.js`, 'test/money-test.js'].map((file) => ({ name: 'read_file', args: { path: file } })),
    };
  }
  if (step === 1) {
    const content = testsOf(service);
    return { text: `The cases that matter are ${covers}.`, calls: [{ name: 'write_file', args: { path, content } }] };
  }
  if (step === 2 && tools.includes('terminal')) {
    const command = `node --test --test-reporter=spec ${path}`;
    return { text: 'Now to run them.', calls: [{ name: 'terminal', args: { command } }] };
  }
  const output = messages.findLast((message) => message.name === 'terminal')?.text ?? '';
  const [, passed, failed] = /pass (\d+)\s+\S+ fail (\d+)/.exec(output) ?? [];
  if (failed === undefined) return { text: `I could not run the tests for ${covers} in \`${path}\`.` };
  const outcome = failed === '0' ? `${passed} tests, all passing` : `${passed} tests pass and ${failed} fail`;
  return { text: `${outcome}, in \`${path}\`. They cover ${covers}.` };
}

function answerFromReports(reports: string[]): string {
  const rows = reports.map((report) => {
    const service = SERVICES.find((candidate) => report.includes(goalOf(candidate)));
    const state = /state="(\w+)"/.exec(report)?.[1];
    const summary = /Summary:\s*(.*)/.exec(report)?.[1];
    return `- **${service?.name}**: ${state === 'completed' ? summary : `ended as \`${state}\` before it was done.`}`;
  });
  const isPending = reports.some((report) => report.includes('Landing: pending'));
  const next = isPending ? [NEXT_STEPS] : [];
  return ['Here is what came back:', rows.join('\n'), ...next].join('\n\n');
}

function mainAnswer({ messages, tools }: ModelRequest): FullAnswer {
  if (!messages.some(({ calls }) => calls?.some(({ name }) => name === 'subagent'))) {
    if (!tools.includes('subagent'))
      return { text: 'This script needs delegation. Turn it on in Settings → Advanced.' };
    const tasks = SERVICES.map((service) => ({
      agent: 'test-writer',
      goal: goalOf(service),
      context: `The service is src/${service.name}.js. Use node:test, and write only ${testFileOf(service)}.`,
    }));
    return {
      thinking:
        'Each service needs a test file of its own and no change to shared code, so the work can run in parallel.',
      text: "The three services are independent, so I'll give each to its own test writer.",
      calls: [{ name: 'subagent', args: { tasks } }],
    };
  }
  const unread = messages.slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1);
  const reports = unread.flatMap(({ text }) => text.match(/<report id=.*?<\/report>/gs) ?? []);
  if (reports.length > 0) return { text: answerFromReports(reports) };
  const refusal = unread.find(({ role, text }) => role === 'tool' && !/\b(running|queued)\b/.test(text));
  if (refusal) return { text: `The delegation did not finish: ${refusal.text}` };
  if (messages.some(({ text }) => text.includes('<report id='))) {
    return {
      text: 'That is the end of the script. Try **Review**, **Commit** and **Undo**, or replay it in a new chat with **Plan first**.',
    };
  }
  return {
    text: "The test writers haven't reported yet. Open a card to watch one; I'll sum up when all three are done.",
  };
}

function answerOf(request: ModelRequest, service: Service | undefined): FullAnswer {
  if (service) return answerToComments(service, request) ?? subagentAnswer(service, request);
  if (request.system.startsWith('You write the message of a git commit')) return commitMessage(request);
  return request.system.startsWith('You are the main agent') ? mainAnswer(request) : findings(request);
}

/** Any first message leads to three parallel test writers. `pace` scales every pause, and 0 removes them. */
export function demoScript(pace = 1): Script {
  return async (request) => {
    const isMain = request.system.startsWith('You are the main agent');
    const service = isMain ? undefined : SERVICES.find((candidate) => request.first.startsWith(goalOf(candidate)));
    const slowness = pace * (service?.slowness ?? 0.6);
    await delay(1200 * slowness);
    return { ...answerOf(request, service), chunkDelayMs: 70 * slowness };
  };
}
