export const commitEvents = [] as const;
