import { totalmem } from 'node:os';
import { ProblemError } from '../../../src-shared/problem';
import { BUILT_IN, type BuiltInStatus, type ModelInfo } from '../../../src-shared/settings/models';
import type { Settings } from '../../../src-shared/settings/settings';
import { removeFile } from '../../common/held-files';
import { untilAwake } from '../../common/suspension';
import type { BuiltInModels, StepRequest, StepResult } from '../models';
import { splitRef } from '../providers/providers';
import { emptyReply } from '../requests/empty-reply';
import { sizeOf } from './download';
import { Downloads, type DownloadsOptions } from './downloads';
import { idOf, type ModelFile, modelFiles, requireGguf, whyUnavailable } from './files';
import { ModelProcess } from './model-process';
import { OFFERS, recommend } from './offers';

export interface BuiltInOptions extends DownloadsOptions {
  /** The script of the model's process. */
  entry: string;
  settings: () => Settings['builtin'];
}

/** The models that run on this computer: their files and their processes. */
export class BuiltIn implements BuiltInModels {
  readonly #processes = new Map<string, ModelProcess>();
  readonly #downloads: Downloads;

  constructor(private readonly options: BuiltInOptions) {
    this.#downloads = new Downloads(options);
  }

  list(): ModelInfo[] {
    return this.#files().map((file) => this.#infoOf(file));
  }

  describe(ref: string): ModelInfo {
    return this.#infoOf(this.#find(splitRef(ref).id));
  }

  async step(request: StepRequest): Promise<StepResult> {
    const { path } = this.#find(splitRef(request.model).id);
    const running = this.#processes.get(path);
    if (!running || running.ended) {
      const unavailable = whyUnavailable(this.options.entry);
      if (unavailable) throw new ProblemError(unavailable, 'models');
      await requireGguf(path);
    }
    await untilAwake(request.signal);
    request.beforeRequest?.();
    if (!request.signal.aborted) return this.#processFor(path).step(request);
    return { reply: { ...emptyReply(request.model), stop: 'aborted' }, problem: null, overflow: false };
  }

  status(): BuiltInStatus {
    const memory = totalmem();
    const files = this.#files();
    return {
      unavailable: whyUnavailable(this.options.entry),
      models: files.map((file) => ({ ...file, ...this.#infoOf(file), bytes: sizeOf(file.path) })),
      offers: OFFERS.filter(({ id }) => !files.some((file) => file.id === id)).map((offer) => ({
        ...offer,
        recommended: offer === recommend(memory),
        fits: offer.memoryBytes <= memory,
        partialBytes: this.#downloads.partialBytes(offer.id),
      })),
      ...this.#downloads.status(),
    };
  }

  async download(id: string): Promise<string | null> {
    return (await this.#downloads.start(id)) ? `${BUILT_IN}/${id}` : null;
  }

  cancelDownload(): Promise<void> {
    return this.#downloads.cancel();
  }

  async nameFor(path: string): Promise<string> {
    await requireGguf(path);
    const id = idOf(path);
    const namesake = this.#files().find((file) => file.id === id && file.path !== path);
    if (namesake) throw new ProblemError(`${namesake.path} has the same name. Remove that model, or rename this file.`);
    return `${BUILT_IN}/${id}`;
  }

  async remove(id: string): Promise<void> {
    await this.#downloads.discard(id);
    const file = this.#files().find((candidate) => candidate.id === id);
    const running = file && this.#processes.get(file.path);
    if (running?.busy) throw new ProblemError('That model is answering. Stop its chats first.');
    running?.[Symbol.dispose]();
    await running?.exited;
    if (file?.downloaded) await removeFile(file.path);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    const all = [...this.#processes.values()];
    for (const running of all) running[Symbol.dispose]();
    await Promise.all([this.cancelDownload(), ...all.map(({ exited }) => exited)]);
  }

  #files(): ModelFile[] {
    return modelFiles(this.options.dir, this.options.settings().files);
  }

  #find(id: string): ModelFile {
    const file = this.#files().find((candidate) => candidate.id === id);
    if (file) return file;
    throw new ProblemError(
      `There is no model "${id}" on this computer. Download one, or choose a GGUF file, in Settings → Models.`,
      'models',
    );
  }

  #infoOf({ id, path }: ModelFile): ModelInfo {
    return {
      ref: `${BUILT_IN}/${id}`,
      name: OFFERS.find((offer) => offer.id === id)?.name ?? id,
      contextWindow: this.#processes.get(path)?.contextWindow ?? this.options.settings().contextWindow,
      reasoning: true,
      images: false,
      price: { input: 0, output: 0 },
    };
  }

  /** Returns a model's process. Models fill the memory, so idle ones are ended first, as is one with old settings. */
  #processFor(path: string): ModelProcess {
    const { files: _files, ...settings } = this.options.settings();
    const options = { ...settings, path };
    for (const running of this.#processes.values()) {
      if (!running.busy && JSON.stringify(running.options) !== JSON.stringify(options)) running[Symbol.dispose]();
    }
    const running = this.#processes.get(path);
    if (running && !running.ended) return running;
    const started = new ModelProcess(this.options.entry, options);
    this.#processes.set(path, started);
    return started;
  }
}
