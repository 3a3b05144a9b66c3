import { API_PREFIX, type Schemas, unwrap } from '../../api/client.ts';
import { bytesOf } from '../../ui/typed-values.ts';
import { refuseField } from '../../ui/use-form.ts';

/** The API's limit: an image of 16 MiB, and its signature. A larger file is not worth sending. */
const MAX_RELEASE_BYTES = 16 * 1024 * 1024 + 80;

export interface ReleaseForm {
  file: File | null;
  fleet: string;
  notes: string;
}

type Uploaded = Schemas['UploadedRelease'];
type OnProgress = (percent: number) => void;

/** Not with `fetch`, which does not say how much of a body has been sent. */
function post(url: string, body: ArrayBuffer, onProgress: OnProgress) {
  return new Promise<{ data: Uploaded; error: Schemas['Problem']; response: Response }>(
    (resolve, reject) => {
      const request = new XMLHttpRequest();
      request.open('POST', url);
      request.setRequestHeader('Content-Type', 'application/octet-stream');
      request.responseType = 'json';
      request.upload.onprogress = ({ loaded, total }) => onProgress((100 * loaded) / total || 0);
      request.onerror = () => reject(new Error('The connection was lost'));
      request.onload = () => {
        const answer = request.response as Uploaded & Schemas['Problem'];
        const response = new Response(null, { status: request.status });
        resolve({ data: answer, error: answer, response });
      };
      request.send(body);
    },
  );
}

export async function sendRelease({ file, fleet, notes }: ReleaseForm, onProgress: OnProgress) {
  if (!file) throw refuseField('file', 'Choose the .release file that signing wrote.');
  if (file.size > MAX_RELEASE_BYTES) {
    throw refuseField(
      'file',
      'The file is oversized: an image may have 16 MiB. Use a smaller one.',
    );
  }
  const bytes = await bytesOf('file', file);

  const given = Object.entries({ fleet, notes }).filter(([, value]) => value.trim() !== '');
  const url = `${API_PREFIX}/releases?${new URLSearchParams(given).toString()}`;
  onProgress(0);
  return unwrap(post(url, bytes, onProgress));
}
