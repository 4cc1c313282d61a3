import { z } from 'zod';
import type { ActionId } from './actions';
import { agentCommands } from './commands/agents';
import { archiveCommands } from './commands/archive';
import { branchCommands } from './commands/branches';
import { callerCommands } from './commands/callers';
import { type Command, command, id, inConversation, inProject, none, ofRun, text } from './commands/command';
import { commentCommands } from './commands/comments';
import { commitCommands } from './commands/commits';
import { fileCommands } from './commands/files';
import { integrationCommands } from './commands/integrations';
import { landingCommands } from './commands/landings';
import { machineCommands } from './commands/machines';
import { modelCommands } from './commands/models';
import { outsideCommands } from './commands/outside';
import { planCommands } from './commands/plans';
import { pullRequestCommands } from './commands/pull-requests';
import { reviewCommands } from './commands/review';
import { tryoutCommands } from './commands/tryouts';
import type { ConversationEntry, ConversationInfo, ProjectCheck, ProjectStatus, Proposal } from './conversations';
import { type Check, type Checkup, doctorCommands } from './doctor';
import { instructionCommands } from './instructions';
import { type BackgroundJob, jobCommands } from './jobs';
import { answerSchema, type Delta, type LogEvent, strategySchema, uploadSchema } from './log/events';
import type { Isolation, Run } from './log/runs';
import { MAX_ATTACHMENTS } from './message-limits';
import type { Problem } from './problem';
import type { ModelInfo } from './settings/models';
import { modelRefSchema, modeSchema, type Settings } from './settings/settings';
import { skillCommands } from './skills';

export interface SettingsState {
  /** The last values that could be read. */
  settings: Settings;
  path: string;
  /** This is set while the file cannot be read. Nothing is saved or sent until the file is mended. */
  problem: Problem | null;
}

export interface AppState extends SettingsState {
  conversations: ConversationEntry[];
  /** The conversation to show first: the one before a reload, or the one for the folder on the command line. */
  openId: string | null;
  /** This is false on Linux with no keyring, where a key lasts until quit unless it is stored unprotected. */
  keychain: boolean;
  /** Text that the window must always show, such as the mark of the scripted demo. */
  banner: string | null;
}

export const commands = {
  ...agentCommands,
  ...archiveCommands,
  ...branchCommands,
  ...callerCommands,
  ...commentCommands,
  ...commitCommands,
  ...doctorCommands,
  ...planCommands,
  ...pullRequestCommands,
  ...reviewCommands,
  ...tryoutCommands,
  ...fileCommands,
  ...instructionCommands,
  ...integrationCommands,
  ...jobCommands,
  ...landingCommands,
  ...machineCommands,
  ...modelCommands,
  ...outsideCommands,
  ...skillCommands,

  'app.state': command<AppState>()(none),
  /** Names the conversation on screen: a reload comes back to it, and it needs no notification. */
  'app.showing': command()(inConversation),
  /** Has the window show the project's latest conversation, or a new one. */
  'app.showProject': command()(z.object({ project: z.string() })),
  'app.chooseFolder': command<string | null>()(none),
  /** Opens only http, https and mailto links. */
  'app.openLink': command()(z.object({ url: z.url({ protocol: /^(https?|mailto)$/ }) })),
  'app.copy': command()(z.object({ text: z.string() })),
  'app.revealSettings': command()(none),
  /** Shows the diagnostic log in its folder. */
  'app.showLogs': command()(none),

  /** Recovers the work that dead processes left unfinished. */
  'engine.recover': command()(none),
  /** Stops this process's work in every conversation. */
  'engine.stop': command()(none),

  /** Sets the value at a path of keys. Leaving `value` out removes the key. */
  'settings.set': command()(z.object({ path: z.array(z.string()).min(1), value: z.json().optional() })),
  /** Returns the package registries' credential files that exist in the user's home, as paths that start with `~`. */
  'settings.credentialFiles': command<string[]>()(none),
  /** Returns the reason for each of these sandbox paths that has no effect in the project. */
  'settings.ineffectivePaths': command<Record<string, string>>()(
    z.object({ project: z.string(), paths: z.array(z.string()) }),
  ),
  /** Returns what would confine a subagent's terminal in this project, or on this machine. */
  'isolation.probe': command<Isolation>()(inProject),
  'disk.usage': command<{ bytes: number; unlanded: number }>()(none),
  /** Work that has not landed is kept, unless `dropUnlanded` discards it. */
  'disk.free': command()(z.object({ dropUnlanded: z.boolean() })),

  /** A null project gets a scratch folder. A leftover blank conversation is reused, unless `fresh` is set. */
  'conversation.create': command<ConversationInfo>()(inProject.extend({ fresh: z.boolean().optional() })),
  /** A new `project` is for a conversation that has not begun, or whose folder has moved. */
  'conversation.update': command()(
    inConversation.extend({
      mode: modeSchema.optional(),
      model: modelRefSchema.optional(),
      project: z.string().optional(),
      title: text.max(200).optional(),
      pinned: z.boolean().optional(),
      planFirst: z.boolean().optional(),
    }),
  ),
  /** Returns every event so far, as JSON. From then on `frame` carries this conversation's new ones, and no other's. */
  'conversation.open': command<string>()(inConversation),
  /** Names the subagents whose live output is on screen. The main agent's output is always sent. */
  'conversation.watch': command()(inConversation.extend({ runIds: z.array(id) })),
  /** Sends each new event at once in a `frame` of its own, with no live text, for a client that draws nothing. */
  'conversation.follow': command()(inConversation),
  /** Waits until the main agent and all subagents have ended, and returns the `seq` of the last event. */
  'conversation.idle': command<number>()(inConversation),
  /** Returns the runs as they stand. `fault` is set when work has stopped because the log could not be written. */
  'conversation.summary': command<{ runs: Run[]; fault: Problem | null }>()(inConversation),
  /** Fails, with nothing logged, when the message cannot be taken. `agents` are the members of a council. */
  'conversation.send': command()(
    inConversation.extend({
      /** The text may be empty when something is attached. */
      text: z.string(),
      strategy: strategySchema,
      agents: z.array(id).optional(),
      uploads: z.array(uploadSchema).max(MAX_ATTACHMENTS).optional(),
      /** The turn that this message is sent in place of. Its attachments carry over. */
      replaces: id.optional(),
      /** The ids of that turn's attachments that do not carry over. */
      without: z.array(id).optional(),
      /** Nobody can answer an approval in this turn, so whatever would need one is refused. */
      unattended: z.boolean().optional(),
    }),
  ),
  /** Asks the model again after a failure, with the same messages. */
  'conversation.retry': command()(inConversation),
  'conversation.stop': command()(inConversation),
  'conversation.answer': command()(inConversation.extend({ approvalId: id, answer: answerSchema })),
  'conversation.clearFinished': command()(inConversation),
  /** Returns the whole of a tool output that was cut. */
  'conversation.output': command<string>()(inConversation.extend({ outputId: id })),
  /** Returns the model that would answer the next message. */
  'chat.model': command<ModelInfo>()(inConversation),
  /** Returns the real path of a folder, by which conversations know their project. */
  'project.resolve': command<string>()(z.object({ path: z.string() })),
  'project.status': command<ProjectStatus>()(inConversation),
  /** Says that the user has begun a message, so that worktrees are made ready in the background. */
  'project.warm': command()(inConversation),
  /** Returns the commands that the project's files suggest, or null if there are none. It runs nothing. */
  'project.proposal': command<Proposal | null>()(inConversation),
  /** Runs the saved set-up and verify commands in a fresh workspace. Returns null if the check was stopped. */
  'project.check': command<ProjectCheck | null>()(inConversation),
  'project.stopCheck': command()(inConversation),
  /** Adds the paths to the project's `.worktreeinclude`. */
  'project.include': command()(inConversation.extend({ paths: z.array(z.string()).min(1) })),

  'deliberation.addPoint': command()(inConversation.extend({ deliberationId: id, text })),
  /** Resumes a role that is missing from an answer, runs the phases that were missed, and has the answer written again. */
  'deliberation.retry': command()(ofRun),
  /** Resumes a deliberation that ended between two phases, with no role missing, and has the answer written again. */
  'deliberation.resume': command()(inConversation.extend({ deliberationId: id })),

  /** Returns the conversation that has this run, or null if none does. */
  'run.conversation': command<ConversationInfo | null>()(z.object({ runId: z.string() })),
  /** `landingInWords` is what the main agent is told of the run's landing. */
  'run.read': command<{ run: Run; landingInWords: string }>()(ofRun),
  'run.stop': command()(ofRun),
  /** Steers a live run, or resumes an ended one with its history and files. "Ask for changes" uses this too. */
  'run.message': command()(ofRun.extend({ text })),
  /** Resumes ended runs with no further instruction. "Resume" and "Retry failed" use this. */
  'run.resume': command()(inConversation.extend({ runIds: z.array(id).min(1) })),
};

export type CommandName = keyof typeof commands;
export type Request<Name extends CommandName> = z.infer<(typeof commands)[Name]['schema']>;
export type Response<Name extends CommandName> =
  (typeof commands)[Name] extends Command<z.ZodType, infer Value> ? Value : never;
export type Result<Value> = { ok: true; value: Value } | { ok: false; problem: Problem };

export type Push =
  /** After `conversation.open`, at most one of these comes in each frame. Apply the events, then the deltas. */
  | { type: 'frame'; conversationId: string; events: LogEvent[]; deltas: Delta[] }
  | { type: 'conversations'; conversations: ConversationEntry[]; jobs: BackgroundJob[] }
  | ({ type: 'settings' } & SettingsState)
  /** A fault that no command was waiting to hear of. */
  | { type: 'problem'; problem: Problem }
  /** An agent file changed. */
  | { type: 'agents' }
  /** The state of an MCP server changed. */
  | { type: 'integrations' }
  /** A check of `doctor.run` has begun or ended. */
  | { type: 'doctor'; checkup: Checkup }
  /** The check of `machines.test` has come to another step. */
  | { type: 'machineTest'; testId: string; check: Check }
  /** An item of the application's menu was chosen. */
  | { type: 'action'; action: ActionId }
  /** A second launch named a folder, or a notification was clicked. */
  | { type: 'open'; conversationId: string };

/** What the preload puts on `window.muster`. */
export interface Bridge {
  call<Name extends CommandName>(name: Name, request: Request<Name>): Promise<Result<Response<Name>>>;
  /** Each `Push` comes as JSON, since the bridge copies objects slowly. Returns a function that unsubscribes. */
  subscribe(listener: (json: string) => void): () => void;
}
