import { command, id, inConversation, none } from './commands/command';

/** A command that the main agent runs in the background. It lasts no longer than the process that started it. */
export interface BackgroundJob {
  conversationId: string;
  id: string;
  command: string;
  /** The time is in milliseconds since 1970. */
  startedAt: number;
  /** Whether the command has ended and left processes behind, as `&` and `nohup` do. */
  leftRunning: boolean;
  /** This is set for the shell of a tryout. `id` is then the tryout's, and `command` names its runs. */
  isTryout?: boolean;
}

export const jobCommands = {
  /** Returns the jobs of all conversations. The `conversations` push carries the same list. */
  'job.list': command<BackgroundJob[]>()(none),
  /** Resolves when the job's processes are gone. A job that has already ended is no error. */
  'job.stop': command()(inConversation.extend({ jobId: id })),
};
