export const commitCommands = {};
