import { z } from 'zod';
import { event } from './event';

export const pullRequestSchema = z.object({
  /** The pull request's own page, or the forge's page for making it. */
  url: z.string(),
  /** This is null when only the forge's page was opened, so that Muster cannot know what came of it. */
  number: z.number().nullable(),
  title: z.string(),
  body: z.string(),
  /** The local branch, and where it was pushed. */
  branch: z.string(),
  remote: z.string(),
  head: z.string(),
  base: z.string(),
});
export type PullRequest = z.infer<typeof pullRequestSchema>;

export const pullRequestEvents = [
  /** `head` is the name of the branch on the remote. */
  event('pushed', { branch: z.string(), remote: z.string(), head: z.string(), commit: z.string() }),
  /** With `existed`, the branch had an open pull request already, whose title and description were left alone. */
  event('pull_request_opened', { pullRequest: pullRequestSchema, existed: z.boolean() }),
  /** A failed check or a comment was handed to the main agent. */
  event('feedback_handed', { feedbackId: z.string() }),
] as const;
