import { z } from 'zod';

export const attachmentSchema = z.object({
  id: z.string(),
  name: z.string(),
  mimeType: z.string(),
  size: z.number(),
  /** The path of the attachment's copy in a scratch folder. */
  path: z.string().optional(),
});
export type Attachment = z.infer<typeof attachmentSchema>;

export function isImage({ mimeType }: Attachment): boolean {
  return mimeType.startsWith('image/');
}
