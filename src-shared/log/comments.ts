export const commentEvents = [] as const;
