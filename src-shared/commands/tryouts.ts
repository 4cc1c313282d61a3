export const tryoutCommands = {};
