import type { FullAnswer, ModelRequest } from '../model-server/types.ts';
import { type Service, SERVICES, testFileOf, testsOf } from './services.ts';

const COMMENT = /^(?:Comment|A reviewer's finding[^:\n]*): (.*)$/gm;

function servicesIn({ first }: ModelRequest): Service[] {
  return SERVICES.filter((service) => first.includes(testFileOf(service)));
}

/** A script cannot understand a comment, so the author turns each into a test that is still to be written. */
export function answerToComments(service: Service, { messages }: ModelRequest): FullAnswer | null {
  const said = messages.filter(({ role }) => role === 'user').flatMap(({ text }) => [...text.matchAll(COMMENT)]);
  if (said.length === 0) return null;
  const path = testFileOf(service);
  if (messages.at(-1)?.role === 'tool')
    return { text: `Tests for ${service.covers} are in \`${path}\`, with a \`test.todo\` for each comment.` };
  const todos = said.map(([, text]) => `test.todo(${JSON.stringify(text)});\n`).join('');
  return { calls: [{ name: 'write_file', args: { path, content: `${testsOf(service)}\n${todos}` } }] };
}

export function findings(request: ModelRequest): FullAnswer {
  const found = servicesIn(request).map((service) => ({
    path: testFileOf(service),
    line:
      testsOf(service)
        .split('\n')
        .findIndex((line) => line.startsWith('test(')) + 1,
    severity: 'medium',
    text: `No test gives the ${service.name} service an amount below zero.`,
  }));
  return { text: JSON.stringify({ findings: found }) };
}

export function commitMessage(request: ModelRequest): FullAnswer {
  const services = servicesIn(request);
  const names = new Intl.ListFormat('en').format(services.map(({ name }) => name));
  const body = services.map(({ name, covers }) => `The ${name} tests cover ${covers}.`).join('\n');
  return { text: `Test the ${names} service${services.length === 1 ? '' : 's'}\n\n${body}` };
}
