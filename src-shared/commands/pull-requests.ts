export const pullRequestCommands = {};
