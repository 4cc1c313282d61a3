import { z } from 'zod';
import { blobPairSchema, type FileBody, objectId, type ReviewFile, workSchema } from '../review';
import { command, inConversation } from './command';

const ofBlob = inConversation.extend({ id: objectId });

/** These are the methods of `ReviewReader`. None of them changes anything. */
export const reviewCommands = {
  'review.files': command<ReviewFile[]>()(inConversation.extend({ work: z.array(workSchema) })),
  'review.bodies': command<FileBody[]>()(
    inConversation.extend({ pairs: z.array(blobPairSchema).max(200), whole: z.boolean().optional() }),
  ),
  'review.text': command<string>()(ofBlob),
  'review.image': command<string>()(ofBlob),
};
