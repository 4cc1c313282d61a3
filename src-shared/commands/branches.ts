export const branchCommands = {};
