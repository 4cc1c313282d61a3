import { hash } from 'node:crypto';
import { type Image, imagesOf, type Message, withoutImages } from '../../../src-shared/log/messages';
import type { ModelInfo } from '../../../src-shared/settings/models';
import type { StepRequest } from '../models';
import type { Failure } from './failure';

function hasImages(message: Message): boolean {
  return imagesOf(message).length > 0;
}

/** Replaces the images with a note for a model that takes none, and warns the user at the first such step. */
export function withUsableImages(request: StepRequest, model: ModelInfo): StepRequest {
  const { history } = request;
  if (model.images || !history.some(hasImages)) return request;
  const lastReply = history.findLastIndex(
    (message) => message.role === 'assistant' && message.reply.model === model.ref,
  );
  if (history.findLastIndex(hasImages) > lastReply) {
    request.onWarning({
      message: `${model.name} is not known to take images, so it was only told that they are there. Choose a model that does, or set "images": true for this one in settings.json.`,
      fix: 'models',
    });
  }
  return { ...request, history: history.map((message) => withoutImages(message, () => true, 'which you cannot see')) };
}

/** Leaves out the oldest images, so that a request holds no more than the model takes. */
export function withNewestImages(request: StepRequest, most: number | undefined): StepRequest {
  if (most === undefined) return request;
  let surplus = request.history.flatMap(imagesOf).length - most;
  const history = request.history.map((message) =>
    withoutImages(message, () => surplus-- > 0, 'left out because the provider takes only the newest'),
  );
  return { ...request, history };
}

type Send = <Result extends { failure: Pick<Failure, 'imageFault'> | null }>(
  request: StepRequest,
  send: (request: StepRequest) => Promise<Result>,
) => Promise<Result>;

/**
 * An image stays in the history, so an image that a provider refuses would fail every later request too. The guard
 * sends the request again without the newest images, then without any, and keeps the refused ones out from then on.
 */
export function createImageGuard(): Send {
  const refusedBy = new Map<string, Set<string>>();
  const keyOf = ({ data }: Image): string => hash('sha1', data);
  const without = (request: StepRequest, keys: ReadonlySet<string>): StepRequest => ({
    ...request,
    history: request.history.map((message) =>
      withoutImages(message, (image) => keys.has(keyOf(image)), 'which the provider refused, so you cannot see'),
    ),
  });

  return async (given, send) => {
    const refused = refusedBy.get(given.model);
    const newest = given.history
      .slice(given.history.findLastIndex(({ role }) => role === 'assistant') + 1)
      .flatMap(imagesOf);
    // An image that is attached again gets another try, because the server may have been mended.
    for (const image of newest) refused?.delete(keyOf(image));
    const request = refused ? without(given, refused) : given;
    const first = await send(request);
    if (!first.failure?.imageFault) return first;

    const all = request.history.flatMap(imagesOf);
    for (const suspects of newest.length < all.length ? [newest, all] : [all]) {
      if (suspects.length === 0) continue;
      const keys = new Set(suspects.map(keyOf));
      const result = await send(without(request, keys));
      if (result.failure?.imageFault) continue;
      // Only a successful reply proves that these images were the cause.
      if (result.failure || request.signal.aborted) return result;
      refusedBy.set(given.model, keys.union(refusedBy.get(given.model) ?? new Set()));
      request.onWarning({
        message: `${first.failure.imageFault}. It was sent again with a note in place of the images.`,
      });
      return result;
    }
    return first;
  };
}
