import type { Offer } from '../../../src-shared/commands/callers';
import { AGENTS_OWN_MODEL } from '../../../src-shared/settings/outside-agents';
import type { Mode } from '../../../src-shared/settings/settings';
import { listSome, oneLine } from '../../../src-shared/text';
import { parametersOf } from '../../tools/tool';
import { landsWithoutReview, POLICIES, type Policy } from '../policy';
import { controlSchema } from '../runs/delegation/delegation-tools';
import { delegationSchema } from '../runs/delegation/tasks';
import type { Services } from '../services';
import instructions from './instructions.md?raw';

/** Claude Code cuts a tool's description, and a server's instructions, at this many characters. */
const LONGEST_TEXT = 2048;

const SUBAGENT =
  'Hand tasks to Muster\'s subagents, which work in parallel, each in a private copy of the project. They know nothing of your conversation. Most tasks need only a goal: {"tasks":[{"goal":"…"},{"goal":"…"}]}. The call returns their reports, or says within a minute that they go on. Then call subagent_control with wait, and do not start them again.';
const CONTROL =
  'Manage your Muster subagents. list them; wait for reports; read a full summary; diff or land its changes; steer a live run; resume an ended one; stop one. A report comes once, and only as the answer to a call. wait returns within a minute, so repeat it while runs go on.';

export const TOOL_NAMES = ['subagent', 'subagent_control'];

type Uses = Pick<Services, 'settings' | 'models' | 'agents'>;

/** Returns what a caller is told of the server and its tools. It needs no conversation, and no usable settings. */
export function offerOf(uses: Uses, project: string, mode: Mode | undefined): Offer {
  const { settings, problem } = uses.settings.state();
  const policy = POLICIES[mode ?? settings.mode];
  const facts = problem
    ? `Nothing can start until the user has mended this: ${problem.message}`
    : `${describeLanding(policy)}\n\n${describeModels(uses)}`;
  const head = `${SUBAGENT}\n\n${facts}`;
  return {
    instructions: `${instructions}\nThe project is ${project}.`,
    tools: [
      {
        name: 'subagent',
        description: `${head}${describeAgents(uses, project, LONGEST_TEXT - head.length)}`,
        parameters: parametersOf(delegationSchema),
      },
      { name: 'subagent_control', description: CONTROL, parameters: parametersOf(controlSchema) },
    ],
  };
}

function describeLanding(policy: Policy): string {
  if (!policy.changesFiles) return 'They can only read: they change no file and run no command.';
  return landsWithoutReview(policy, false)
    ? 'Their clean work lands in the project by itself.'
    : "Their work stays pending until the user lands it, in Muster's window or with `muster land RUN_ID`.";
}

function describeModels({ settings, models }: Uses): string {
  const { model, delegation, providers } = settings.current();
  if (delegation.model !== 'inherit') return `The settings put every task on ${delegation.model}, so leave model out.`;
  const usual = model ?? models.fallback();
  if (!usual) return 'No model is set up yet. The user can add one in Muster, under Settings → Models.';
  const others = models.providers().flatMap(({ id, ready }) => {
    if (!ready) return [];
    const agent = models.outside(`${id}/${AGENTS_OWN_MODEL}`);
    if (agent) return [`${id}/${AGENTS_OWN_MODEL} (the agent ${agent.name})`];
    const listed = Object.keys(providers[id]?.models ?? {});
    return listed.length > 0 ? listed.slice(0, 3).map((name) => `${id}/${name}`) : [`${id}/MODEL_ID`];
  });
  const tiers = ['low', 'med', 'high'].filter((tier) => models.resolve([tier], usual).note === null);
  return `A task runs on ${usual}, unless its agent or its model names another. model can be: ${listSome([...tiers, ...others], 15)}.`;
}

/** Lists the agents as fully as `room` allows. A task that names an unknown agent is told the names anyway. */
function describeAgents({ agents }: Uses, project: string, room: number): string {
  const offered = agents.list(project).agents.filter(({ manualOnly }) => !manualOnly);
  const names = offered.map(({ name }) => name);
  const lists = [
    ...[200, 70].map((length) =>
      offered.map(({ name, description }) => `\n- ${name}: ${oneLine(description, length)}`),
    ),
    ...[100, 30, 10].map((count) => [` ${listSome(names, count)}`]),
  ];
  const texts = lists.map((lines) => `\n\nAgents that a task can name:${lines.join('')}`);
  return (offered.length > 0 && texts.find(({ length }) => length <= room)) || '';
}
