import { secondsSchema } from '../../../src-shared/settings/settings';
import { grouped } from '../../../src-shared/text';

export interface NumberRule {
  /** Allows fractions. */
  decimal?: boolean;
  /** Allows an empty box, which means no limit. */
  optional?: boolean;
  least?: number;
  most?: number;
}

export const SECONDS: NumberRule = { decimal: true, most: secondsSchema.maxValue ?? undefined };

export type Reading<Value> = { value: Value } | { error: string };

/** Matches digits grouped by one separator, as in `1,000,000` or India's `10,00,000`, and an optional fraction. */
const GROUPED = /^([1-9]\d{0,2}([., '’_])(?:\d{2}\2)*\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?$/;
const PLAIN = /^(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?$/i;
/** `1,000` is a thousand in one country and one in another. So is `1.250`, but `1.255` is taken as a fraction. */
const AMBIGUOUS = /^[1-9]\d{0,2}(,\d{3}|\.\d\d0)$/;

/** Takes a number as people write it anywhere, such as `0,50` or `200 000`, and refuses one that has two readings. */
export function readNumber(text: string, rule: NumberRule): Reading<number | null> {
  const { decimal, optional, least, most = Number.MAX_SAFE_INTEGER } = rule;
  const typed = text.normalize('NFKC').trim();
  if (optional && !typed) return { value: null };
  const digits = typed.replace(/^\$ ?| ?\$$/, '');
  const asFraction = PLAIN.test(digits) ? Number(digits.replace(',', '.')) : NaN;
  const [, whole, , fraction = '0'] = GROUPED.exec(digits) ?? [];
  const asGroups = Number(`${whole?.replaceAll(/\D/g, '')}.${fraction}`);
  if (decimal && AMBIGUOUS.test(digits)) {
    return { error: `Not saved. “${typed}” can be read in two ways. Write ${asFraction} or ${asGroups}.` };
  }
  const [first, second] = decimal ? [asFraction, asGroups] : [asGroups, asFraction];
  const value = Number.isNaN(first) ? second : first;
  if (value > 0 && value >= (least ?? 0) && value <= most && (decimal || Number.isInteger(value))) return { value };
  const wanted = decimal ? 'a number above 0' : `a whole number of ${grouped(least ?? 1)} or more`;
  const limit = rule.most === undefined ? '' : `, up to ${grouped(most)}`;
  return { error: `Not saved. Enter ${wanted}${limit}${optional ? ', or leave it empty for no limit' : ''}.` };
}
