import type { Engine } from '../../orchestrator/engine';
import type { HandlersFor, Send } from '../handler';

export function doctorHandlers({ doctor }: Engine, send: Send): HandlersFor<'doctor'> {
  return {
    'doctor.run': ({ folder }) => doctor.run(folder, (checkup) => send({ type: 'doctor', checkup })),
    'doctor.stop': () => doctor.stopCheckup(),
  };
}
