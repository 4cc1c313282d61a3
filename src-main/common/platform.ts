/**
 * The operating system. Code that differs by system takes it as a value, so that a test on one system can run the
 * branches of the others. The engine hands its own to the terminals, the worktrees and the prompts.
 */
export type Platform = NodeJS.Platform;

/** The system that this process runs on. */
export const THIS_PLATFORM: Platform = process.platform;
