import { SdkError, SdkErrorCode, SdkHttpError, SseError, UnauthorizedError } from '@modelcontextprotocol/client';
import { codeOf, messageOf } from '../../../src-shared/problem';
import { oneLine, plural } from '../../../src-shared/text';
import { rootCause } from '../../common/root-cause';
import { CAUSES } from '../web/download-limits';
import type { Launch } from './config/launch';

const STDERR_SHOWN = 600;

export function httpStatusOf(error: unknown): number | undefined {
  if (error instanceof UnauthorizedError) return 401;
  if (error instanceof SdkHttpError) return error.status;
  if (error instanceof SseError) return error.code;
  return error instanceof Error && error.cause ? httpStatusOf(error.cause) : undefined;
}

interface Circumstances {
  launch: Launch;
  seconds: number;
  stderr: string;
  hide: (text: string) => string;
}

/**
 * Says in plain words why a server cannot be reached. A null error stands for a connection that simply closed. Secrets
 * are hidden before the output is cut, because half of a secret would no longer be recognised.
 */
export function describeFailure(error: unknown, circumstances: Circumstances): string {
  const said = circumstances.hide(circumstances.stderr).trim().slice(-STDERR_SHOWN).toWellFormed();
  return causeOf(error, circumstances) + (said && ` Its last output:\n${said}`);
}

function causeOf(error: unknown, { launch, seconds, hide }: Circumstances): string {
  const status = httpStatusOf(error);
  if (status === 401 || status === 403)
    return 'url' in launch && launch.oauth
      ? `It answered HTTP ${status}. Check that your account may use it, or give it a token in an Authorization header.`
      : `It answered HTTP ${status}. Check its Authorization header, or remove that to sign in through the browser.`;
  if (status)
    return `It answered HTTP ${status}. ${status === 429 || status >= 500 ? 'Try again later.' : 'Check its address.'}`;
  const sdkCode = error instanceof SdkError ? error.code : null;
  if (sdkCode === SdkErrorCode.RequestTimeout || (error instanceof Error && error.name === 'TimeoutError'))
    return `It did not answer within ${plural(seconds, 'second')}.`;
  if (error === null || sdkCode === SdkErrorCode.ConnectionClosed || sdkCode === SdkErrorCode.NotConnected)
    return 'url' in launch ? 'The connection was lost.' : 'Its process ended.';

  const root = rootCause(error);
  const code = codeOf(root) ?? '';
  if ('url' in launch && CAUSES[code]) return `${launch.url.host} cannot be reached: ${CAUSES[code]}.`;
  if ('command' in launch && code === 'ENOENT')
    return `The program ${hide(launch.command)} was not found. Install it, or give its full path.`;
  if ('command' in launch && code === 'EACCES') return `${hide(launch.command)} is not a program that you may run.`;
  return oneLine(hide(messageOf(root)), 400);
}
