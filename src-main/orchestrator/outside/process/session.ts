import type { McpServer } from '@agentclientprotocol/sdk/unstable';
import { z } from 'zod';
import { ProblemError } from '../../../../src-shared/problem';
import { AGENTS_OWN_MODEL } from '../../../../src-shared/settings/outside-agents';
import type { Thinking } from '../../../../src-shared/settings/settings';
import { listSome } from '../../../../src-shared/text';
import type { AgentConnection, Greeting } from './connection';
import { Refusal } from './faults';

/**
 * Which of an agent's modes to use, by what confines it. The first that the agent offers is taken. A mode is always set,
 * because Claude Code starts in one that asks nothing, and Codex in one in which a second model judges its requests.
 */
const MODES = {
  /** The agent asks before it acts. */
  asking: ['default', 'read-only', 'build'],
  /** Muster's sandbox holds the agent. Codex's own sandbox may not start inside it. */
  confined: ['agent-full-access', 'default', 'build'],
  /** Nothing of Muster's holds the agent, so it keeps any sandbox of its own. */
  unconfined: ['workspace-write', 'default', 'build'],
};
export type ModeChoice = keyof typeof MODES;

const choiceSchema = z.object({ value: z.string(), name: z.string() });
const choicesSchema = z.union([
  z.array(choiceSchema),
  z.array(z.object({ options: z.array(choiceSchema) })).transform((groups) => groups.flatMap(({ options }) => options)),
]);
const offersSchema = z.object({
  modes: z.object({ currentModeId: z.string(), availableModes: z.array(z.object({ id: z.string() })) }).nullish(),
  configOptions: z
    .array(
      z.object({
        id: z.string(),
        category: z.string().nullish(),
        currentValue: z.unknown(),
        options: choicesSchema.catch([]),
      }),
    )
    .nullish(),
  /** Gemini CLI lists its models in this way, which the protocol has since replaced. */
  models: z
    .object({ availableModels: z.array(z.object({ modelId: z.string(), name: z.string() })) })
    .nullish()
    .catch(null),
});
type Offers = z.infer<typeof offersSchema>;

export interface Session extends Offers {
  sessionId: string;
}

export interface SessionPlace {
  /** The folder as the agent sees it. */
  cwd: string;
  mcpServers: McpServer[];
  _meta?: Record<string, unknown>;
}

export function newSession(connection: AgentConnection, place: SessionPlace): Promise<Session> {
  return connection.ask('session/new', place, offersSchema.extend({ sessionId: z.string() }));
}

/** Returns null if the agent cannot go on with that session. */
export async function resumeSession(
  connection: AgentConnection,
  { agentCapabilities }: Greeting,
  place: SessionPlace,
  sessionId: string,
): Promise<Session | null> {
  const canResume = Boolean(agentCapabilities?.sessionCapabilities?.resume);
  if (!canResume && !agentCapabilities?.loadSession) return null;
  try {
    const method = canResume ? 'session/resume' : 'session/load';
    return { ...(await connection.ask(method, { ...place, sessionId }, offersSchema.nullish())), sessionId };
  } catch (error) {
    if (error instanceof Refusal) return null;
    throw error;
  }
}

/** Lists the models that the agent offers in this session. */
export function modelsOf(session: Offers): { id: string; name: string }[] {
  const listed = optionOf(session, 'model')?.options.map(({ value, name }) => ({ id: value, name }));
  return listed ?? session.models?.availableModels.map(({ modelId, name }) => ({ id: modelId, name })) ?? [];
}

export async function configure(
  connection: AgentConnection,
  session: Session,
  { mode, thinking }: { mode: ModeChoice; thinking: Thinking | null },
): Promise<void> {
  const { sessionId, modes } = session;
  const set = (configId: string, value: string): Promise<unknown> =>
    connection.ask('session/set_config_option', { sessionId, configId, value }, z.unknown());

  await chooseModel(connection, session, set);
  const effort = optionOf(session, 'thought_level');
  if (thinking && effort?.options.some(({ value }) => value === thinking)) await set(effort.id, thinking);

  const option = optionOf(session, 'mode');
  const offered = modes?.availableModes.map(({ id }) => id) ?? option?.options.map(({ value }) => value) ?? [];
  const modeId = MODES[mode].find((id) => offered.includes(id)) ?? modes?.currentModeId;
  if (modeId && modes) await connection.ask('session/set_mode', { sessionId, modeId }, z.unknown());
  else if (modeId && option) await set(option.id, modeId);
}

async function chooseModel(
  connection: AgentConnection,
  session: Session,
  set: (configId: string, value: string) => Promise<unknown>,
): Promise<void> {
  const { id, name, model } = connection.agent;
  if (model === null) return;
  const option = optionOf(session, 'model');
  try {
    // The agent is asked even for a model that it does not list, since most take a full id as well as an alias.
    if (option) await set(option.id, model);
    else await connection.ask('session/set_model', { sessionId: session.sessionId, modelId: model }, z.unknown());
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const others = [AGENTS_OWN_MODEL, ...modelsOf(session).map((each) => each.id)].map((each) => `${id}/${each}`);
    const cure = `Use one of: ${listSome([...new Set(others)], 12)}.`;
    throw new ProblemError(`${name} has no model ${JSON.stringify(model)}. ${cure}`, 'models', 'no_such_model');
  }
}

function optionOf(
  { configOptions }: Offers,
  category: string,
): NonNullable<Offers['configOptions']>[number] | undefined {
  return configOptions?.find((option) => option.category === category);
}
