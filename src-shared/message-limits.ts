// Limits on what the user sends. The engine enforces them, and the composer checks attachments and members early.

export const MAX_MESSAGE_CHARS = 1_000_000;
export const MAX_ATTACHMENTS = 20;
export const MAX_ATTACHMENT_BYTES = 20 * 2 ** 20;
export const MAX_DOCUMENT_BYTES = 50 * 2 ** 20;
/** This is the lowest of the providers' limits, less what base64 adds. */
export const MAX_IMAGE_BYTES = 3.75 * 2 ** 20;
/** A council has between these numbers of members. */
export const FEWEST_MEMBERS = 3;
export const MOST_MEMBERS = 5;
