/** Matches `${NAME}` or `${env:NAME}` in a setting, and captures the name. */
export const PLACEHOLDER = /\$\{(?:env:)?([A-Za-z_]\w*)\}/g;

/** Fills in a setting's placeholders. `missing` names the first variable that is not set. */
export function fillVariables(
  written: string,
  environment: Readonly<Record<string, string | undefined>>,
): { text: string; missing: string | null } {
  let missing: string | null = null;
  const text = written.replaceAll(PLACEHOLDER, (_whole, name: string) => {
    const value = environment[name];
    if (!value) missing ??= name;
    return value ?? '';
  });
  return { text, missing };
}
