import { AGENTS_OWN_MODEL } from '../../src-shared/settings/outside-agents';

const compact = new Intl.NumberFormat('en-US', { notation: 'compact', maximumFractionDigits: 1 });

export function formatCount(count: number): string {
  return compact.format(count);
}

/** An outside agent reports its cost only when it ends its turn. */
export const COST_PENDING = 'cost not known yet';

export function formatCost(usd: number | null): string {
  if (usd === null) return 'cost unknown';
  return usd > 0 && usd < 0.005 ? '<$0.01' : `$${usd.toFixed(2)}`;
}

export function formatDuration(milliseconds: number): string {
  const seconds = Math.max(0, Math.round(milliseconds / 1000));
  const minutes = Math.floor(seconds / 60);
  const pad = (part: number): string => String(part % 60).padStart(2, '0');
  return minutes < 60 ? `${minutes}:${pad(seconds)}` : `${Math.floor(minutes / 60)}:${pad(minutes)}:${pad(seconds)}`;
}

export function formatBytes(bytes: number): string {
  if (bytes >= 1e9) return `${(bytes / 1e9).toFixed(1)} GB`;
  return bytes >= 1e6 ? `${Math.round(bytes / 1e6)} MB` : `${Math.ceil(bytes / 1e3)} KB`;
}

export function folderName(path: string): string {
  return path.split(/[\\/]/).findLast(Boolean) ?? path;
}

/** Returns the ID of a model's `PROVIDER/ID`, or the provider where the ID only leaves the choice to it. */
export function modelName(ref: string): string {
  const id = ref.slice(ref.indexOf('/') + 1);
  return id === AGENTS_OWN_MODEL ? ref.slice(0, ref.indexOf('/')) : id;
}
