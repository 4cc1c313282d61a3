export interface Figure {
  name: string;
  value: number;
  unit: 's' | 'ms' | '×' | 'KB' | 'MB' | 'MiB' | '';
  /** The highest value that meets the target. */
  target?: number;
  /** The single measurements, where `value` stands for several. */
  samples?: number[];
}

const DIGITS = { s: 2, ms: 0, '×': 2, KB: 1, MB: 1, MiB: 2, '': 1 };

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[Math.floor((sorted.length - 1) / 2)] + sorted[Math.floor(sorted.length / 2)]) / 2;
}

export function medianOf(name: string, samples: number[], unit: Figure['unit'], target?: number): Figure {
  return { name, value: median(samples), unit, target, samples };
}

export function secondsOf(name: string, runs: { seconds: number }[], target?: number): Figure {
  const samples = runs.map(({ seconds }) => seconds);
  return medianOf(name, samples, 's', target);
}

/** Returns a figure, and below it its ratio to the baseline. */
export function against(figure: Figure, baseline: Figure, target?: number): Figure[] {
  return [figure, { name: '  against the baseline', value: figure.value / baseline.value, unit: '×', target }];
}

export function worstOf(name: string, samples: number[], unit: Figure['unit'], target?: number): Figure {
  return { name, value: Math.max(...samples), unit, target, samples };
}

export function isMissed({ value, target }: Figure): boolean {
  return target !== undefined && !(value <= target);
}

export function lineOf(figure: Figure): string {
  const { name, value, unit, target, samples = [] } = figure;
  const digits = (number: number): string => number.toFixed(DIGITS[unit]);
  const verdict =
    target === undefined ? '' : `${isMissed(figure) ? 'MISSES' : 'meets'} ${Number(target.toFixed(2))} ${unit}`;
  const spread = samples.length > 1 ? `(${samples.map(digits).join(', ')})` : '';
  return `  ${name.padEnd(56)}${digits(value).padStart(8)} ${unit.padEnd(4)} ${verdict.padEnd(16)}${spread}`.trimEnd();
}
