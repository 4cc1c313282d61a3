export const commentCommands = {};
