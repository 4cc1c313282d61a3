import { type App, expect } from './app.ts';

export const textFile = (name: string, text: string) => ({ name, mimeType: 'text/plain', buffer: Buffer.from(text) });

/** Locates the chips of the files that are attached to the draft. */
export const chips = ({ page }: App) => page.getByRole('list', { name: 'Attached files' }).getByRole('listitem');

/** Attaches files through the "Attach files" button, given their contents or a path. */
export async function chooseFiles(app: App, files: ReturnType<typeof textFile>[] | string): Promise<void> {
  const chooser = app.page.waitForEvent('filechooser');
  await app.button('Attach files').click();
  await (await chooser).setFiles(files);
}

/** Pastes a PNG of noise, which does not compress, and returns its size in bytes. */
export function pasteImage({ composer }: App, name: string, width: number, height: number): Promise<number> {
  return composer.evaluate(
    async (box, image) => {
      const canvas = new OffscreenCanvas(image.width, image.height);
      const pixels = new ImageData(image.width, image.height);
      for (let at = 0, seed = 1; at < pixels.data.length; at++) {
        seed = (seed * 48271) % 2147483647;
        pixels.data[at] = at % 4 === 3 ? 255 : seed % 256;
      }
      canvas.getContext('2d')!.putImageData(pixels, 0, 0);
      const file = new File([await canvas.convertToBlob()], image.name, { type: 'image/png' });
      const clipboardData = new DataTransfer();
      clipboardData.items.add(file);
      box.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true }));
      return file.size;
    },
    { name, width, height },
  );
}

/** Drops files on the window's header, with the same events as a drag from the desktop. */
export async function dropFiles({ page }: App, files: string[]): Promise<void> {
  const session = await page.context().newCDPSession(page);
  const at = { x: 400, y: 20, data: { items: [], files, dragOperationsMask: 1 } };
  for (const type of ['dragEnter', 'dragOver'] as const) await session.send('Input.dispatchDragEvent', { type, ...at });
  await expect(page.getByText('Drop to attach')).toBeVisible();
  await session.send('Input.dispatchDragEvent', { type: 'drop', ...at });
  await session.detach();
}
