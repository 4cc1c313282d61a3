import type { Surroundings } from './prepare';

/** Overlays share a layer only if they are given the very same surroundings, so each result is kept. */
const made = new WeakMap<Surroundings, Map<boolean, Surroundings>>();

/** Returns the surroundings without the user's ignored files, which another machine is not sent. */
export function mirrorSurroundings(users: Surroundings, hasIncluded: boolean): Surroundings {
  const { included, secrets } = users.extras;
  const known = made.get(users) ?? new Map<boolean, Surroundings>();
  const extras = hasIncluded
    ? { lent: [], included, secrets }
    : { lent: [], included: [], secrets: [...secrets, ...included] };
  const surroundings = known.get(hasIncluded) ?? { repository: users.repository, extras };
  made.set(users, known.set(hasIncluded, surroundings));
  return surroundings;
}
