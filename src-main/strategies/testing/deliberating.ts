import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { harness, isMain } from '../../orchestrator/testing/harness';

const PHASES = {
  Research: 'research',
  Answer: 'view',
  Split: 'split',
  Take: 'round',
  Choose: 'choose',
  Write: 'answer',
};
export const ROLES = ['researcher', 'analyst', 'visionary', 'coordinator', 'reviewer'];

/** Each role's file is replaced by one that names it, which also shows that roles come from the library. */
export async function deliberating(answers = {}, settings = {}) {
  const partOf = (request) =>
    isMain(request)
      ? 'main'
      : `${/^I am (\w+)/.exec(request.system)?.[1] ?? 'main'} ${PHASES[request.first.split(' ')[0]]}`;
  const h = await harness(
    (request) => {
      const answer = answers[partOf(request)] ?? `said by ${partOf(request)}`;
      return typeof answer === 'function' ? answer(request) : answer;
    },
    { settings },
  );
  for (const name of ROLES)
    writeFileSync(join(h.home, 'agent/agents', `${name}.md`), `---\ndescription: A role.\n---\nI am ${name}`);
  return {
    ...h,
    parts: () => h.server.requests.map(partOf),
    part: (name) => h.server.requests.findLast((request) => partOf(request) === name),
    reached: (name) => h.server.waitFor((request) => partOf(request) === name),
    ended: () => h.journal.all('deliberation_ended').at(-1),
  };
}
