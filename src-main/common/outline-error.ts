const MAX_CAUSES = 4;

/** These fields tell the kind of failure. Servers fill some, so each must match a shape that no API key fits. */
const FIELDS = {
  code: /^(-?\d{1,5}|[A-Z][A-Z_]{1,47}|E2BIG)$/,
  // For a failed spawn, the program's name follows the call's name, and is left out.
  syscall: /^[a-z]{1,16}(?=$| )/,
  errcode: /^\d{1,5}$/,
  status: /^\d{1,3}$/,
  exitCode: /^\d{1,3}$/,
};

/** Matches a V8 stack frame's function and file name. The folders are left out, as they hold the user's name. */
const FRAME = /^ {4}at (?:((?:async |new )?[\w$.#<>]+)(?: \[as \w+\])? \()?(?:.*[/\\]|node:)([\w.-]+:\d+:\d+)\)?$/;

/**
 * Describes an error and its causes by class, codes and stack frames. The message is left out, because it can quote a
 * prompt, a file, a command or a key.
 */
export function outlineError(error: unknown, depth = 0): string {
  if (!(error instanceof Error)) return `a thrown ${typeof error}`;
  const fields = Object.entries(FIELDS).flatMap(([name, shape]) => {
    const value: unknown = Reflect.get(error, name);
    const match = typeof value === 'string' || typeof value === 'number' ? shape.exec(String(value)) : null;
    return match ? [`${name}=${match[0]}`] : [];
  });
  const lines = [[error.constructor.name, ...fields].join(' '), ...framesOf(error)];
  const cause: unknown = error instanceof AggregateError ? error.errors[0] : error.cause;
  if (cause !== undefined && depth < MAX_CAUSES) lines.push(`  caused by ${outlineError(cause, depth + 1)}`);
  return lines.join('\n');
}

function framesOf({ stack, message }: Error): string[] {
  // The stack begins with the message, whose lines may look like frames. A changed message cannot be skipped safely.
  if (typeof stack !== 'string' || !stack.includes(`${message}\n`)) return [];
  const lines = stack.slice(stack.indexOf(`${message}\n`) + String(message).length).split('\n');
  return lines.flatMap((line) => {
    const [, name, position] = FRAME.exec(line) ?? [];
    return position ? [name ? `    at ${name} (${position})` : `    at ${position}`] : [];
  });
}
