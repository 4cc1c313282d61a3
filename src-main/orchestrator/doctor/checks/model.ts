import { type Check, describeCheck } from '../../../../src-shared/doctor';
import { BUILT_IN } from '../../../../src-shared/settings/models';
import type { Settings } from '../../../../src-shared/settings/settings';
import type { Models } from '../../../models/models';
import type { OutsideAgent } from '../../../models/outside/outside-agent';
import { splitRef } from '../../../models/providers/providers';
import { checkAgent, type Uses } from '../../providers/outside/check-agent';
import { requireModel } from '../../runs/model-choice';
import { failed, type Finding, passed, untried } from '../finding';

export async function checkOutside(uses: Uses, agent: OutsideAgent | null, signal: AbortSignal): Promise<Finding> {
  if (!agent) return untried('It is no longer in the settings.');
  const { signIn, isMissingHere, detail } = await checkAgent(uses, agent, signal);
  // The main agent always runs on this computer.
  const isMain = splitRef(uses.settings.current().model ?? '').providerId === agent.id;
  if (isMissingHere && !isMain) return untried(detail);
  return signIn === 'missing' || isMissingHere ? failed(detail, { cures: [] }) : passed(detail);
}

/** Makes the request that Test makes in Settings → Models, to the model that a new chat would get. */
export async function checkModel(
  models: Models,
  settings: Settings,
  earlier: readonly Check[],
  signal: AbortSignal,
): Promise<Finding> {
  const model = requireModel(models, settings.model);
  const { providerId } = splitRef(model);
  if (models.outside(model)) {
    const own = `agent:${providerId}` as const;
    return earlier.some(({ name, state }) => name === own && state === 'passed')
      ? passed(`${model} is an outside agent, which starts. It was sent no prompt.`)
      : untried(`It needs ${describeCheck(own).title} to pass first.`);
  }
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
