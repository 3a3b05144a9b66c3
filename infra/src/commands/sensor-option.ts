import { serviceName } from '@sublet/schemas/grants';
import { InvalidArgumentError, Option } from 'commander';
import { MAX_RECORDINGS, type RecordingFile } from '../firmware/recordings.ts';
import { parsePath } from './options.ts';

function addSensor(text: string, earlier: RecordingFile[] = []): RecordingFile[] {
  const [, name = '', file = ''] = /^([^=]*)=(.+)$/s.exec(text) ?? [];
  if (!serviceName.safeParse(name).success) {
    throw new InvalidArgumentError(
      'It must be NAME=FILE, with a name of 1 to 32 lower-case letters, digits, hyphens or underscores.',
    );
  }
  if (earlier.some((sensor) => sensor.name === name)) {
    throw new InvalidArgumentError(`The sensor ${name} is given twice.`);
  }
  if (earlier.length === MAX_RECORDINGS) {
    throw new InvalidArgumentError(`A device can play at most ${MAX_RECORDINGS} recordings.`);
  }
  return [...earlier, { name, file: parsePath(file) }];
}

export function sensorOption(): Option {
  const help = 'a sensor that plays a CSV file of times and values; may be repeated';
  return new Option('--sensor <name=file>', help).argParser(addSensor);
}
