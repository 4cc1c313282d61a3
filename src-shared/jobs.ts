import { z } from 'zod';
import { command, id, inConversation } from './commands/command';

/** Something that the main agent has running in the background. It lasts no longer than the process that started it. */
export interface BackgroundJob {
  conversationId: string;
  id: string;
  command: string;
  /** In milliseconds since 1970. */
  startedAt: number;
  /** Whether the command has ended and left processes behind, as `&` and `nohup` do. */
  leftRunning: boolean;
}

export const jobCommands = {
  /** Those of all conversations. The `conversations` push carries the same list. */
  'job.list': command<BackgroundJob[]>()(z.object({})),
  /** Resolves when the job's processes are gone. A job that has already ended is no error. */
  'job.stop': command()(inConversation.extend({ jobId: id })),
};
