import { BUILT_IN } from '../../../../src-shared/settings/models';
import type { Settings } from '../../../../src-shared/settings/settings';
import type { Models } from '../../../models/models';
import { splitRef } from '../../../models/providers/providers';
import { requireModel } from '../../runs/model-choice';
import { failed, type Finding, passed } from '../finding';

/** Makes the request that Test makes in Settings → Models, to the model that a new chat would get. */
export async function checkModel(models: Models, settings: Settings, signal: AbortSignal): Promise<Finding> {
  const model = requireModel(models, settings.model);
  const { providerId } = splitRef(model);
  const fault =
    providerId === BUILT_IN
      ? await askBuiltIn(models, model, signal)
      : (await models.test(providerId, undefined, { model, signal })).note;
  return fault ? failed(fault, { fix: 'models' }) : passed(`${model} answered.`);
}

/** A built-in model has no provider to test. Its first token shows that it works, so the rest is not waited for. */
async function askBuiltIn(models: Models, model: string, signal: AbortSignal): Promise<string | undefined> {
  const answered = new AbortController();
  const { problem } = await models.step({
    model,
    thinking: 'off',
    system: 'Be brief.',
    history: [{ role: 'user', text: 'Say OK.' }],
    tools: [],
    signal: AbortSignal.any([signal, answered.signal]),
    urgent: true,
    isOneOff: true,
    onDelta: () => answered.abort(),
    onRetry() {},
    onWarning() {},
  });
  signal.throwIfAborted();
  return problem?.message;
}
