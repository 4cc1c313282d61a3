/** These are kept apart from the contract in `ipc.ts`, so that the preload does not have to load zod. */
export const COMMAND_CHANNEL = 'muster:command';
export const PUSH_CHANNEL = 'muster:push';
