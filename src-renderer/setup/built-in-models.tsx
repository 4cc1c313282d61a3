import { type ReactNode, useEffect, useEffectEvent, useState } from 'react';
import type { Result } from '../../src-shared/ipc';
import type { BuiltInStatus } from '../../src-shared/settings/models';
import { call } from '../app/bridge';
import { useRequest } from '../app/use-request';
import { ActionRow } from '../settings/layout';
import { useSettings } from '../settings/settings-store';
import { Button } from '../ui/button';
import { formatBytes } from '../ui/format';
import { Confirm } from '../ui/modal';
import { Notice } from '../ui/notice';
import { OfferRow } from './offer-row';

const PROGRESS_MS = 400;

interface Props {
  /** Set at the first launch, which offers only the recommended download. It is called with the model to start with. */
  onReady?: (ref: string) => void;
  onChange?: () => void;
}

/** Lists the models that run inside Muster: those on this computer, those to download, and a file of the user's own. */
export function BuiltInModels({ onReady, onChange }: Props): ReactNode {
  const { value: status, problem: statusProblem, reload } = useRequest('builtin.status', {});
  const [refusal, setRefusal] = useState<string>();
  const [deleting, setDeleting] = useState<BuiltInStatus['models'][number]>();
  const downloading = Boolean(status?.download);
  const refresh = useEffectEvent(reload);
  const changed = useEffectEvent(() => onChange?.());

  useEffect(() => {
    if (!downloading) return undefined;
    const timer = setInterval(refresh, PROGRESS_MS);
    return () => {
      clearInterval(timer);
      changed();
    };
  }, [downloading]);

  async function track(command: Promise<Result<unknown>>): Promise<void> {
    setRefusal(undefined);
    reload();
    const result = await command;
    reload();
    onChange?.();
    if (!result.ok) return setRefusal(result.problem.message);
    // A download takes minutes, in which the user may have set up another model.
    if (typeof result.value === 'string' && !useSettings.getState().file?.settings.model) onReady?.(result.value);
  }
  const remove = (id: string): Promise<void> => track(call('builtin.remove', { id }));

  const unavailable = statusProblem?.message ?? status?.unavailable;
  if (unavailable) return <p className="text-muted">{unavailable}</p>;
  if (!status) return null;
  const problem = refusal ?? status.problem?.message;
  const offers = status.offers.filter((offer) => !onReady || offer.recommended || offer.id === status.download?.id);

  return (
    <>
      {status.models.map((model) => (
        <ActionRow
          key={model.id}
          label={model.name}
          help={`${model.bytes ? formatBytes(model.bytes) : 'Missing'} · ${model.path}`}
        >
          {onReady ? (
            <Button variant="primary" onClick={() => onReady(model.ref)}>
              Use {model.name}
            </Button>
          ) : (
            <Button onClick={() => (model.downloaded ? setDeleting(model) : remove(model.id))}>
              {model.downloaded ? 'Delete…' : 'Forget'}
            </Button>
          )}
        </ActionRow>
      ))}
      {offers.map((offer) => (
        <OfferRow
          key={offer.id}
          offer={offer}
          download={status.download}
          onDownload={() => void track(call('builtin.download', { id: offer.id }))}
          onDiscard={() => remove(offer.id)}
        />
      ))}
      <ActionRow label="A model of your own" help="A GGUF file of a model that was trained to call tools.">
        <Button onClick={() => track(call('builtin.chooseFile', {}))}>Choose a file…</Button>
      </ActionRow>
      {problem && (
        <div>
          <Notice tone="bad">{problem}</Notice>
        </div>
      )}
      {deleting && (
        <Confirm
          title={`Delete ${deleting.name}?`}
          action="Delete the model"
          onConfirm={() => remove(deleting.id)}
          onClose={() => setDeleting(undefined)}
        >
          <p>This frees {formatBytes(deleting.bytes)}. Chats that use it will need another model.</p>
        </Confirm>
      )}
    </>
  );
}
