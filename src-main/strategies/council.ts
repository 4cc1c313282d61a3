import { z } from 'zod';
import type { AgentEntry } from '../../src-shared/agents';
import { PHASES, SPECIALISTS } from '../../src-shared/log/phases';
import type { Run } from '../../src-shared/log/runs';
import { FEWEST_MEMBERS, MOST_MEMBERS } from '../../src-shared/message-limits';
import { ProblemError } from '../../src-shared/problem';
import { listSome, oneLine } from '../../src-shared/text';
import { rolesOf } from '../orchestrator/conversation/deliberations';
import type { Assigner } from '../orchestrator/runs/delegation/assigner';
import { requireRoom } from '../orchestrator/runs/refusals';
import { search } from '../tools/lookup';
import { type Deliberation, goalOf, play } from './deliberation';
import choose from './prompts/choose.md?raw';
import perspective from './prompts/perspective.md?raw';

const MOST_CANDIDATES = 30;
const STOOD_IN = `No council could be chosen, so it was ${SPECIALISTS.join(', ')}.`;

const choiceSchema = z.object({ agents: z.array(z.string()) });

/** Returns the members' names as the library spells them. Throws unless they are three to five agents that exist. */
export function checkMembers(assigner: Assigner, names: readonly string[]): string[] {
  const members = new Set(
    names.map((name) => {
      const agent = assigner.agentNamed(name);
      if (agent) return agent.name;
      const known = assigner.library().agents.map((entry) => entry.name);
      throw new ProblemError(
        `There is no agent named ${JSON.stringify(name)}. The library has: ${listSome(known, 50)}.`,
      );
    }),
  );
  if (members.size < FEWEST_MEMBERS || members.size > MOST_MEMBERS) {
    throw new ProblemError(
      `A council has ${FEWEST_MEMBERS} to ${MOST_MEMBERS} different agents, and ${members.size} were named.`,
    );
  }
  return [...members];
}

export async function council(deliberation: Deliberation, named: readonly string[] | null): Promise<string | null> {
  const { uses, id } = deliberation;
  const roles = rolesOf(uses.journal, id);
  const seated = roles.flatMap(({ role }) => (role?.phase === PHASES.council ? role.name : []));
  const chooser = roles.findLast(({ role }) => role?.phase === PHASES.choice);
  const part = { phase: PHASES.council, instruction: perspective };
  if (seated.length > 0) {
    await play(deliberation, [...new Set(seated)], part);
    return chooser && chooser.state !== 'completed' ? STOOD_IN : null;
  }
  const members = named ?? choiceOf(chooser) ?? (await chooseMembers(deliberation));
  await play(deliberation, members ?? SPECIALISTS, part);
  return members ? null : STOOD_IN;
}

function choiceOf(chooser: Run | undefined): string[] | null {
  return chooser?.state === 'completed' ? choiceSchema.parse(JSON.parse(chooser.summary)).agents : null;
}

/** From a large library, this picks the built-in agents, then those that match the question, and then any others. */
function candidates(agents: readonly AgentEntry[], question: string): AgentEntry[] {
  const all = agents.filter(({ name, manualOnly }) => name !== 'coordinator' && !manualOnly);
  if (all.length <= MOST_CANDIDATES) return all;
  const ranked = [...all.filter(({ builtIn }) => builtIn), ...search(all, oneLine(question, 2000)), ...all];
  return [...new Set(ranked)].slice(0, MOST_CANDIDATES);
}

/** The main agent's own model chooses, in a run of its own so that the choice has a card, a budget and a Stop. */
async function chooseMembers({ uses, id, question, brief, signal }: Deliberation): Promise<string[] | null> {
  const { journal, project, scheduler, assigner, main } = uses;
  const offered = candidates(assigner.library().agents, question);
  if (offered.length < FEWEST_MEMBERS) return null;
  const names = {
    type: 'array',
    items: { enum: offered.map(({ name }) => name) },
    minItems: FEWEST_MEMBERS,
    maxItems: MOST_MEMBERS,
    uniqueItems: true,
  };
  const task = {
    goal: goalOf(choose, question),
    context: [brief, ...offered.map(({ name, description }) => `- ${name}: ${oneLine(description, 200)}`)]
      .join('\n')
      .trim(),
    tools: [],
    outputSchema: { type: 'object', required: ['agents'], properties: { agents: names } },
  };
  signal.throwIfAborted();
  requireRoom(journal, project, null, 1);
  const role = { deliberationId: id, name: 'main agent', phase: PHASES.choice, round: 0 };
  const specs = assigner.specsOf(main, [task]).map((spec) => ({
    ...spec,
    agent: { ...spec.agent, name: role.name },
    model: main.model(),
    batchId: id,
    role,
  }));
  scheduler.submit(specs);
  await scheduler.ended(specs.map((spec) => spec.id));
  return choiceOf(specs.map((spec) => journal.run(spec.id))[0]);
}
