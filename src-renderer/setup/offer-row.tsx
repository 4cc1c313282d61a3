import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import type { DownloadProgress, ModelOffer } from '../../src-shared/settings/models';
import { act } from '../app/bridge';
import { ActionRow } from '../settings/layout';
import { Button } from '../ui/button';
import { formatBytes } from '../ui/format';

interface Props {
  offer: ModelOffer;
  /** The download that is under way, which may be another model's. */
  download: DownloadProgress | null;
  onDownload: () => void;
  onDiscard: () => Promise<void>;
}

function describeOffer({ bytes, licence, memoryBytes, fits, recommended, partialBytes }: ModelOffer): string {
  const size = `${partialBytes > 0 ? `${formatBytes(partialBytes)} of about` : 'About'} ${bytes / 1e9} GB`;
  const memory = `${memoryBytes / 1e9} GB of memory`;
  const fit = fits ? (recommended ? 'Best for this computer' : `For ${memory}`) : `Needs ${memory}, more than is here`;
  return [size, licence, fit].join(' · ');
}

export function OfferRow({ offer, download, onDownload, onDiscard }: Props): ReactNode {
  if (download?.id === offer.id) return <Progress name={offer.name} download={download} />;
  const action = offer.partialBytes > 0 ? 'Resume' : 'Download';
  return (
    <ActionRow label={offer.name} help={describeOffer(offer)}>
      {offer.partialBytes > 0 && <Button onClick={onDiscard}>Discard</Button>}
      <Button
        icon={Download}
        aria-label={`${action} ${offer.name}`}
        variant={offer.recommended ? 'primary' : 'plain'}
        disabled={download !== null}
        onClick={onDownload}
      >
        {action}
      </Button>
    </ActionRow>
  );
}

function Progress({ name, download }: { name: string; download: DownloadProgress }): ReactNode {
  const { phase, bytes, total } = download;
  const percent = Math.floor((bytes / total) * 100);
  const words = phase === 'checking' ? 'Checking the file' : `${formatBytes(bytes)} of ${formatBytes(total)}`;
  return (
    <div>
      <ActionRow label={name} help={`${words} · ${percent}%`}>
        <Button onClick={() => act('builtin.cancel', {})}>Cancel</Button>
      </ActionRow>
      <div
        role="progressbar"
        aria-label={`Download of ${name}`}
        aria-valuenow={percent}
        aria-valuetext={words}
        className="mt-2 h-1.5 overflow-hidden rounded-full bg-hover"
      >
        <div className="h-full bg-accent-fill" style={{ width: `${percent}%` }} />
      </div>
    </div>
  );
}
