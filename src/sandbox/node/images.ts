import type { Container, PodProgram, PodPrograms } from '../program.ts';

export function canPull(image: string): boolean {
  return !image.includes('nonexistent');
}

async function idle(container: Container): Promise<number> {
  await container.untilStopping();
  return 0;
}

/** Words in an image's name that stand for a broken release, whatever program the image would run. */
const BROKEN: PodPrograms = { crashing: async () => 1, unready: idle };

function match(image: string, programs: PodPrograms): PodProgram | undefined {
  const [longest] = Object.keys(programs)
    .filter((key) => image.includes(key))
    .sort((a, b) => b.length - a.length);
  return longest === undefined ? undefined : programs[longest];
}

/** `finishes` is for a container that is meant to end, such as an init container. */
export function programFor(image: string, programs: PodPrograms, finishes: boolean): PodProgram {
  const nothing: PodProgram = async (container) => {
    container.setReady(true);
    return finishes ? 0 : idle(container);
  };
  return match(image, BROKEN) ?? match(image, programs) ?? nothing;
}
