import { hash } from 'node:crypto';
import type { ContentBlock } from '@agentclientprotocol/sdk/unstable';
import { isImage } from '../../../src-shared/attachments';
import type { Outside } from '../../../src-shared/log/outside';
import { grants } from '../../../src-shared/settings/toolsets';
import { closeOpenCalls } from '../../loop/calls';
import { hasUnread, readUpTo } from '../../loop/history';
import type { Tool } from '../../tools/tool';
import type { Journal } from '../conversation/journal';
import { waitUnlessAddressed } from '../runs/delivery';
import type { OutsideOptions } from './options';
import preface from './preface.md?raw';
import { keptStateOf } from './process/program';
import { configure, newSession, resumeSession, type Session } from './process/session';
import { startAgent } from './process/start';
import { costOfSession, lastPrompt, recapOf, reminderOf, unsentBlocks } from './record/messages';
import { Meter } from './record/meter';
import { ServedCalls } from './served-calls';
import { type Line, Turn } from './turn';

const HOW_REPORTS_COME =
  'Their reports will come by themselves, as one message, after you have ended your turn. Do not poll for them.';
const NO_TOOLS = "It cannot reach Muster's MCP server, so it cannot delegate, read skills or use your MCP servers.";

/**
 * Has an outside agent work until it answers and no message is left unread, and returns the answer. It does for such
 * an agent what `runLoop` does for a model. The agent and all that it started are gone when this settles.
 */
export async function runOutside(options: OutsideOptions): Promise<string> {
  const { agent, model, journal, transcript } = options;
  const { runId } = transcript;
  closeOpenCalls(transcript);
  await using owned = new AsyncDisposableStack();
  const ended = new AbortController();
  const signal = AbortSignal.any([options.signal, ended.signal]);
  const tools = (): Tool[] => servedTools(options);
  const served = new ServedCalls({
    journal,
    transcript,
    tools,
    access: options.access(signal),
    signal,
    howReportsCome: HOW_REPORTS_COME,
    longestCallSeconds: agent.settings.callSeconds,
  });
  owned.defer(() => (ended.abort(), served.settled()));
  const current: { turn: Turn | null } = { turn: null };
  const call: Turn['call'] = async (...given) =>
    current.turn?.call(...given) ?? { text: 'Your turn is over.', isError: true };
  // The server comes first, because a run's own network reaches only the ports that are open when its program starts.
  const server =
    tools().length > 0 ? owned.use(await (await import('./tool-server')).serveTools({ list: tools, call })) : null;

  const kept = keptStateOf(journal.home, journal.conversationId, runId);
  const { connection, place, limits, fetchFiles } = await startAgent(agent, options, kept, options.signal);
  owned.use(connection);
  const greeting = await connection.greet();
  const canReach = greeting.agentCapabilities?.mcpCapabilities?.http && !options.hasOwnLoopback;
  const mcpServers = server && canReach ? [server.address] : [];
  const lacking = server && mcpServers.length === 0 ? [NO_TOOLS] : [];
  const version = greeting.agentInfo?.version.slice(0, 40) ?? null;
  logAgent(journal, runId, { name: agent.name, version, limits: [...options.limits, ...limits, ...lacking] });

  const earlier = lastPrompt(journal, runId, model);
  // Where a worktree has another path each time, OpenCode accepts the session and then fails in its old folder.
  const hasMoved = agent.known?.id === 'opencode-cli' && earlier?.cwd !== place.cwd;
  // A session that another machine has kept may tell of a step whose files never came back.
  const isStranded = hasMoved || options.elsewhere !== undefined;
  const resumed =
    earlier && !isStranded && (await resumeSession(connection, greeting, { ...place, mcpServers }, earlier.sessionId));
  if (earlier && !resumed)
    journal.warn(runId, `${agent.name} could not reopen its session, so it goes on from Muster's record of the work.`);
  const moved = `From the app: your folder is now ${place.cwd}, with the same files. Its earlier path no longer works.`;
  const notices = [resumed && reminderOf(transcript.events()), earlier && earlier.cwd !== place.cwd && moved];
  for (const text of notices) if (text) transcript.append({ type: 'message', runId, origin: 'notice', text });
  const serves = (name: string): boolean => tools().some((tool) => tool.name === name);

  const workIn = async (session: Session, told: string | null): Promise<string | null> => {
    await configure(connection, session, options);
    const { sessionId } = session;
    // An agent reports the cost of its whole session, but Claude Code counts from its latest start.
    const countsOn = told !== null && agent.known?.id !== 'claude';
    const meter = new Meter(countsOn ? costOfSession(transcript.events(), sessionId) : 0);
    const line = { connection, greeting, sessionId, cwd: place.cwd, meter, served, serves, fetchFiles };
    return prompts(options, line, told, current);
  };
  let answer = resumed ? await workIn(resumed, earlier.system) : null;
  while (answer === null) answer = await workIn(await newSession(connection, { ...place, mcpServers }), null);
  return answer;
}

/**
 * Returns the answer, or null if the work must go on in a new session. `told` is the digest of the instructions that the
 * session has, or null for a new session.
 */
async function prompts(
  options: OutsideOptions,
  line: Line,
  told: string | null,
  current: { turn: Turn | null },
): Promise<string | null> {
  const { model, journal, transcript, signal, agent } = options;
  const { runId } = transcript;
  const { connection, greeting, sessionId, served } = line;
  const say = (text: string): void => transcript.append({ type: 'message', runId, origin: 'app', text });

  for (let known = told; ;) {
    await options.edits?.begin();
    connection.signal.throwIfAborted();
    options.checkLimits();
    options.beforePrompt();
    if (!hasUnread(transcript.events())) say('Go on from where you were.');
    const instructions = `${preface}\n<instructions>\n${options.setup().system}\n</instructions>`;
    const system = hash('sha256', instructions).slice(0, 16);
    const sent = readUpTo(transcript.events());
    const opening = [system === known ? '' : instructions, known === null ? recapOf(transcript, sent) : ''];
    const prompt: ContentBlock[] = [
      ...opening.filter(Boolean).map((text) => ({ type: 'text' as const, text })),
      ...unsentBlocks(transcript, sent, greeting.agentCapabilities?.promptCapabilities?.image ?? false),
    ];
    const saw = transcript.events().at(-1)?.seq ?? 0;
    transcript.append({ type: 'outside_prompted', runId, model, sessionId, saw, system, cwd: line.cwd });
    known = system;

    current.turn = new Turn(options, line, saw);
    const { reply, isCutShort, wasCancelled, refusal } = await current.turn.take(prompt.map(setApart));
    await options.edits?.settle();
    signal.throwIfAborted();
    if (reply.stop === 'length') journal.warn(runId, `The reply was cut short by a limit of ${agent.name}'s own.`);
    // The protocol cannot say why a call is refused, and Codex ends its turn at a refusal.
    if (refusal) say(`From the app, about your last call: ${refusal} Go on without it.`);
    if (served.busy) await waitUnlessAddressed(journal, runId, served.settled(), signal);
    if (!hasUnread(transcript.events()) && !(isCutShort && runId === null)) await options.beforeEnd(reply);
    if (!hasUnread(transcript.events())) return reply.text;
    // Gemini CLI drops a cancelled prompt from its history, with the task and every step that it took.
    if (wasCancelled && agent.known?.id === 'gemini') return null;
  }
}

/** Codex sends a prompt's blocks as the parts of one message, in which one text would run into the next. */
function setApart(block: ContentBlock, index: number, all: readonly ContentBlock[]): ContentBlock {
  return block.type === 'text' && index < all.length - 1 ? { ...block, text: `${block.text}\n\n` } : block;
}

/** The agent has its own tools for files, commands and the web. Only Muster's `read_file` can page through an attachment. */
function servedTools({ transcript, ...options }: OutsideOptions): Tool[] {
  const { tools, unlisted = [] } = options.setup();
  const hasFiles = transcript
    .events()
    .some((event) => event.type === 'message' && event.attachments?.some((each) => !isImage(each)));
  return [...new Set([...tools, ...unlisted])].filter(
    ({ name }) => !grants(['read', 'write', 'terminal', 'web'], name) || (hasFiles && name === 'read_file'),
  );
}

function logAgent(journal: Journal, runId: string | null, outside: Outside): void {
  const previous =
    runId === null ? journal.eventsOf(null).findLast((event) => event.type === 'outside_started') : journal.run(runId);
  if (JSON.stringify(previous?.outside) !== JSON.stringify(outside))
    journal.append({ type: 'outside_started', runId, outside });
}
