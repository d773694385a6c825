import { type Command, InvalidArgumentError } from 'commander';
import { commandProgram } from '../sandbox/command-program.ts';
import type { PodPrograms } from '../sandbox/program.ts';

function podProgram(value: string, earlier: PodPrograms = {}): PodPrograms {
  const [image, commandLine] = value.split(/=(.*)/s);
  if (!image || !commandLine?.trim()) throw new InvalidArgumentError('Write it as IMAGE=COMMAND.');
  return { ...earlier, [image]: commandProgram(commandLine) };
}

/** Adds `--pod`, whose value is the simulated node's programs. */
export function addPodFlag(command: Command): Command {
  return command.option(
    '--pod <image=command>',
    'run a shell command, which listens on $POD_IP, for each container whose image has this in its name; may be repeated',
    podProgram,
  );
}
