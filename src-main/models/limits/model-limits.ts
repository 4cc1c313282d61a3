/** What a self-hosted server says of a model when it is asked. */
export interface ServerLimits {
  server?: 'ollama' | 'lmstudio' | 'llamacpp' | 'vllm';
  /** The context size that the server runs the model with, which no setting of ours can enlarge. */
  contextWindow?: number;
  /** The context size in the server's list of models, which may be only the most that the model supports. */
  listedContext?: number;
  /** How many requests the server handles at once. */
  parallel?: number;
  images?: boolean;
  tools?: boolean;
}

/** What a provider has said of one model, when it was asked or in a refusal. */
export interface ModelLimits extends ServerLimits {
  /** The most tokens that the user's plan lets one request take, its reply included. */
  requestTokens?: number;
  replyTokens?: number;
  mostImages?: number;
  /** Set if the model refused a thinking level below `low`. */
  mustThink?: true;
  /** The tokens that the server last counted for each of ours. */
  tokenRatio?: number;
}
