import { availableParallelism } from 'node:os';
import { getLlama, type Llama, type LlamaContext, LlamaLogLevel, type LlamaModel } from 'node-llama-cpp';
import { messageOf, ProblemError } from '../../../../src-shared/problem';
import type { LoadOptions } from '../protocol';

const MOST_SEQUENCES = 4;
const LEAST_CONTEXT = 4096;
/** The rest of the free memory is for the subagents' own commands. */
const SHARE_OF_RAM = 0.5;
const SHARE_OF_VRAM = 0.9;

async function openRuntime({ gpu, threads }: LoadOptions): Promise<Llama> {
  try {
    const llama = await getLlama({
      build: 'never',
      skipDownload: true,
      progressLogs: false,
      logLevel: LlamaLogLevel.error,
      gpu: gpu && 'auto',
    });
    // The library would use at least four threads. They spin while they wait, so one too many slows it greatly.
    llama.maxThreads = threads ?? Math.max(1, Math.min(llama.cpuMathCores, availableParallelism()));
    return llama;
  } catch (error) {
    throw new ProblemError(
      `The built-in runtime does not start on this computer (${messageOf(error)}). Connect a provider or a local server such as Ollama in Settings → Models.`,
    );
  }
}

/** Chooses the largest context that fits in memory, and then as many sequences of that size as still fit. */
async function planContext(
  model: LlamaModel,
  options: LoadOptions,
): Promise<{ contextSize: number; sequences: number }> {
  const [ram, vram] = await Promise.all([model.llama.getRamState(), model.llama.getVramState()]);
  const fits = (contextSize: number, sequences: number): boolean => {
    const request = { contextSize, sequences, modelGpuLayers: model.gpuLayers, flashAttention: true };
    const { cpuRam, gpuVram } = model.fileInsights.estimateContextResourceRequirements(request);
    return cpuRam <= ram.free * SHARE_OF_RAM && gpuVram <= vram.free * SHARE_OF_VRAM;
  };
  let contextSize = Math.min(options.contextWindow, model.trainContextSize);
  while (contextSize >= LEAST_CONTEXT * 2 && !fits(contextSize, 1)) contextSize = Math.floor(contextSize / 2);
  let sequences = options.sequences ?? MOST_SEQUENCES;
  while (sequences > 1 && !fits(contextSize, sequences)) sequences--;
  return { contextSize, sequences };
}

export async function load(options: LoadOptions): Promise<LlamaContext> {
  const llama = await openRuntime(options);
  try {
    const model = await llama.loadModel({
      modelPath: options.path,
      gpuLayers: { fitContext: { contextSize: options.contextWindow } },
    });
    return await model.createContext(await planContext(model, options));
  } catch (error) {
    throw new ProblemError(
      `${options.path} could not be loaded (${messageOf(error)}). It may be damaged, or too large for the free memory. Choose another model in Settings → Models.`,
    );
  }
}
