import { z } from 'zod';
import { ProblemError } from '../../../src-shared/problem';

export const HUB = 'https://huggingface.co';
/** This quantisation has four bits for each weight, which is the usual balance of size and quality. */
const WANTED = /^(?!mmproj)[\w.-]+Q4_K_M\.gguf$/i;

const treeSchema = z.array(
  z.object({ path: z.string(), lfs: z.object({ oid: z.string(), size: z.int().positive() }).optional() }),
);

export interface RemoteFile {
  url: string;
  bytes: number;
  sha256: string;
}

/** Finds the repository's model file, with the size and the checksum that the hub gives for it. */
export async function findOnHub(
  hub: string,
  repository: string,
  get: (url: string) => Promise<Response>,
): Promise<RemoteFile> {
  const response = await get(`${hub}/api/models/${repository}/tree/main`);
  const entries = treeSchema.safeParse(await response.json().catch(() => null)).data;
  const { path, lfs } = entries?.find((entry) => WANTED.test(entry.path)) ?? {};
  if (!lfs || !/^[\da-f]{64}$/.test(lfs.oid)) {
    throw new ProblemError(
      `${new URL(hub).host} lists no Q4_K_M file with a checksum in ${repository}. Download a GGUF model yourself, and choose the file.`,
    );
  }
  return { url: `${hub}/${repository}/resolve/main/${path}`, bytes: lfs.size, sha256: lfs.oid };
}
