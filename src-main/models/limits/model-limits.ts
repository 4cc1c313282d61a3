/** What a server of the user's own says of a model when it is asked. */
export interface ServerLimits {
  server?: 'ollama' | 'lmstudio' | 'llamacpp' | 'vllm';
  /** The context that it runs with, which no setting of ours can enlarge. */
  contextWindow?: number;
  /** The context that a list of models gives, which may be only the model's greatest. */
  listedContext?: number;
  /** How many requests it serves at once. */
  parallel?: number;
  images?: boolean;
  tools?: boolean;
}

/** What a provider has said of one model, when it was asked or in a refusal. */
export interface ModelLimits extends ServerLimits {
  /** The most that the user's plan lets one request take, its reply included. */
  requestTokens?: number;
  replyTokens?: number;
  mostImages?: number;
  /** It refused to think less than at the level `low`. */
  mustThink?: true;
  /** The tokens that the server last counted for each of ours. */
  tokenRatio?: number;
}
