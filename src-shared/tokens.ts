/** This estimate is for tokens that a server did not count, and for figures that are only shown. */
export const USUAL_CHARS_PER_TOKEN = 4;
/** Code has about this many and prose has more, so this is the safe estimate for what must fit a context. */
export const FEWEST_CHARS_PER_TOKEN = 3;
