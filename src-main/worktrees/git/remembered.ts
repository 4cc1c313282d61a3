/**
 * Returns a function that asks each question once, and gives later callers the same answer. It is for answers that
 * cannot change, such as what a tree holds. A failure is forgotten, and so is everything once there are `most` answers.
 */
export function remembered<Answer>(most: number): (key: string, ask: () => Promise<Answer>) => Promise<Answer> {
  const answers = new Map<string, Promise<Answer>>();
  return async (key, ask) => {
    if (answers.size >= most && !answers.has(key)) answers.clear();
    const answer = answers.get(key) ?? ask();
    answers.set(key, answer);
    try {
      return await answer;
    } catch (error) {
      answers.delete(key);
      throw error;
    }
  };
}
