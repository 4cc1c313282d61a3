export const pullRequestEvents = [] as const;
