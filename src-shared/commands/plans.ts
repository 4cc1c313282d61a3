export const planCommands = {};
